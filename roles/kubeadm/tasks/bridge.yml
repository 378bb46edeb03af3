---
- name: Set up the bridge network, and its routes to the other nodes
  slipway.k8s.bridge_network:
    from_plan: kubeadm.bridge

- name: Remove the bridge network from a host that has not joined
  slipway.k8s.host_reset:
    from_plan: kubeadm.remove_bridge
