---
# The playbooks go straight to install.yml: Ansible checks this entry point's variables more strictly than we read them.
- name: Install
  ansible.builtin.import_tasks: install.yml
