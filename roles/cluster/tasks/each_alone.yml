---
- name: Let no host's failure end the others' work
  block:
    - name: Work
      ansible.builtin.import_tasks: "{{ __slipway_work }}"
  rescue:
    - name: Go on without a worker; stop for a server
      slipway.k8s.note_failure:
