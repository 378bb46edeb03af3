---
- name: Set up the bridge network, and its routes to the other nodes
  slipway.k8s.bridge_network:
    from_plan: kubeadm.bridge
