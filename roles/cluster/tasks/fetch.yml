---
- name: Download and verify releases on the controller  # noqa: run-once[task]
  slipway.k8s.fetch_releases:
  run_once: true
