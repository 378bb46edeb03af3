---
# Empty hosts run this together, so that a control plane's turn is no longer than kubeadm needs.
- name: Install kubeadm and the kubelet ahead of the first start
  slipway.k8s.kubeadm_node:
    from_plan: kubeadm.install
