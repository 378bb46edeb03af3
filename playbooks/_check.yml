---
# An empty inventory would match no host and pass for a success, so then the controller is asked, and refuses.
- name: Check
  hosts: "{{ 'all' if groups['all'] else undef('The inventory has no hosts. Give one with -i.') if ansible_limit is defined else 'localhost' }}"
  gather_facts: false
  tasks:
    - name: Check
      ansible.builtin.import_role:
        name: slipway.k8s.preflight
        tasks_from: check.yml
