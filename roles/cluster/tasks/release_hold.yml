---
- name: Release the hold  # noqa: run-once[task]
  slipway.k8s.hold:
    keeper: "{{ item }}"
    state: released
  delegate_to: "{{ item }}"
  loop: "{{ query('slipway.k8s.plan', 'hold', 'release') }}"
  become: true
  run_once: true
