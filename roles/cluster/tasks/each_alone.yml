---
- name: Let no host's failure end the others' work
  block:
    - name: Work
      ansible.builtin.import_tasks: "{{ __slipway_work }}"
  rescue:
    - name: Go on without a worker; stop for a server
      slipway.k8s.note_failure:

# Ansible runs no rescue for a host that it cannot reach in one of the user's tasks.
- name: Count a host that was lost as one that failed  # noqa: run-once[task]
  slipway.k8s.note_failure:
    lost: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) }}"
  when: ansible_play_hosts | length < ansible_play_hosts_all | length
  run_once: true
