---
- name: Reach two nodes
  hosts: pair
  become: true
  gather_facts: false
  tasks:
    - name: Run a module that logs nothing
      ansible.builtin.ping:
      no_log: true

    - name: Run one elsewhere
      ansible.builtin.stat:
        path: /
      delegate_to: front

    - name: Linger
      ansible.builtin.wait_for:
        timeout: "{{ linger }}"
      when: linger is defined
