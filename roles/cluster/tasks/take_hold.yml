---
- name: Take the hold, if the plan needs it
  run_once: true  # noqa: run-once[task]
  become: true
  block:
    - name: Hold the cluster against a second run
      slipway.k8s.hold:
        keeper: "{{ item }}"
        state: taken
      delegate_to: "{{ item }}"
      loop: "{{ query('slipway.k8s.plan', 'hold', 'take') }}"
  always:
    - name: Give up a hold that was taken only in part
      slipway.k8s.hold:
        keeper: "{{ item }}"
        state: released
      delegate_to: "{{ item }}"
      loop: "{{ query('slipway.k8s.plan', 'hold', 'give up') }}"
