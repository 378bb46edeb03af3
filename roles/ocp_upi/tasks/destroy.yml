---
- name: Remove all that the cluster made
  slipway.k8s.ocp_upi_destroy:
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
