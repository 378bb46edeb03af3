---
- name: OpenShift
  hosts: "{{ query('slipway.k8s.plan', 'openshift') or '!all' }}"
  gather_facts: false
  tasks:
    - name: Install
      ansible.builtin.import_role:
        name: slipway.k8s.ocp_upi
        tasks_from: install.yml
