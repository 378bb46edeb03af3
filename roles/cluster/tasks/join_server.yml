---
- name: Pass the gate
  ansible.builtin.import_tasks: gate.yml

- name: Join
  ansible.builtin.import_tasks: on_host.yml
