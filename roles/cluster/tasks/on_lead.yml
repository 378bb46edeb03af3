---
- name: Work through the lead server's API
  slipway.k8s.run_steps:
    wave: "{{ __slipway_wave }}"
  delegate_to: "{{ lookup('slipway.k8s.plan', 'lead') }}"
  become: true
