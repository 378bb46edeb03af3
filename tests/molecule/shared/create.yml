---
- name: Create the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Start the nodes of lab.yml and write their inventory
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, tests.lab, create, "{{ molecule_scenario_directory }}"]
      changed_when: true
