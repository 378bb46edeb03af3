---
- name: Use the kubeadm role alone
  hosts: kube_control_plane:kube_node
  gather_facts: false
  roles:
    - slipway.k8s.kubeadm
