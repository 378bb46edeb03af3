---
- name: Renew the hold
  ansible.builtin.import_tasks: renew_hold.yml

- name: Apply the host's changes
  slipway.k8s.run_steps:
    wave: "{{ __slipway_wave }}"
  become: true
