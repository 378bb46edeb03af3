---
- name: Build or update the cluster
  ansible.builtin.import_playbook: playbooks/site.yml
