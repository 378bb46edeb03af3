---
- name: Stand still until the test has tried a second run
  ansible.builtin.shell: touch /run/paused; until [ -e /run/go-on ]; do sleep 0.2; done; rm /run/paused /run/go-on
  become: true
  changed_when: false
  when: inventory_hostname == 's2'
