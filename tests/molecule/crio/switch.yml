---
- name: Run the module alone
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Switch the runtime
      slipway.k8s.crio_runtime_switch:
        runtime: "{{ runtime }}"
        consent: true
