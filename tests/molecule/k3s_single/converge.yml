---
- name: Use the role without site.yml
  hosts: server
  gather_facts: false
  roles:
    - slipway.k8s.k3s
