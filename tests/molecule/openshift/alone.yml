---
- name: Use the role in a playbook of one's own
  hosts: prod
  gather_facts: false
  roles:
    - role: slipway.k8s.ocp_upi
