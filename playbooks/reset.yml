---
- name: Check the inventory and the confirmation
  ansible.builtin.import_playbook: _check.yml
  vars:
    __slipway_purpose: destroy

- name: Reset
  hosts: "{{ query('slipway.k8s.plan', 'all') or '!all' }}"
  gather_facts: false
  tasks:
    - name: Leave alone what another run holds  # noqa: run-once[task]
      slipway.k8s.heed_hold:
        keeper: "{{ item }}"
      delegate_to: "{{ item }}"
      loop: "{{ query('slipway.k8s.plan', 'to_heed') }}"
      become: true
      run_once: true

    - name: Remove what slipway.k8s installed
      slipway.k8s.host_reset:
      become: true
