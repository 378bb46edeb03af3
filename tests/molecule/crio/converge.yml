---
- name: Run the role alone
  hosts: all
  become: true
  gather_facts: false
  roles:
    - slipway.k8s.crio
