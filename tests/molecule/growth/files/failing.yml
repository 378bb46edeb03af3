---
- name: Fail
  ansible.builtin.fail:
    msg: This worker's hook fails.
  when: inventory_hostname == 'w1'
