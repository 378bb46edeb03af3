---
- name: The least that a playbook can do
  hosts: all
  gather_facts: false
  tasks:
    - name: Ping
      ansible.builtin.ping:
