---
- name: Let a failure end the run, but not leave the cluster held
  block:
    - name: Work
      ansible.builtin.import_tasks: "{{ __slipway_work }}"
  rescue:
    - name: Release
      ansible.builtin.import_tasks: release_hold.yml

    - name: Stop
      ansible.builtin.fail:
        msg: >-
          The run stops at the failure above.
          {{ '' if ansible_failed_task.no_log | default(false) else ansible_failed_result.msg.splitlines()[0] | default('') }}
