---
- name: Note which kubelet runs at this moment  # noqa: no-free-form
  ansible.builtin.raw: sudo sh -c 'echo $(readlink /proc/$(pidof kubelet)/exe || echo none) >>/var/log/hooks'
  changed_when: true
