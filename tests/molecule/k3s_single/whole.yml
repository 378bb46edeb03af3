---
- name: Look at the cluster, and then do what site.yml would
  hosts: server
  gather_facts: false
  roles:
    - slipway.k8s.preflight
    - slipway.k8s.cluster
