---
- name: Use two roles with no cluster around them
  hosts: cp:worker
  gather_facts: false
  roles:
    - slipway.k8s.node
    - slipway.k8s.containerd
