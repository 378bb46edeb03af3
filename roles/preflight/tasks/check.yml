---
- name: Check the inventory  # noqa: run-once[task]
  slipway.k8s.check:
    purpose: "{{ __slipway_purpose | default('run') }}"
    alone: "{{ __slipway_alone | default('') }}"
    distribution: "{{ __slipway_distribution | default('') }}"
  run_once: true
