---
- name: Check
  ansible.builtin.import_tasks: check.yml

- name: Observe and decide
  ansible.builtin.import_tasks: decide.yml
