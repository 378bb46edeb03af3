---
# The first control plane runs this alone. The others follow one at a time, and then the workers.
- name: Install kubeadm and the kubelet, run init, join or upgrade, and wait for the node
  slipway.k8s.kubeadm_node:
    from_plan: kubeadm.start
