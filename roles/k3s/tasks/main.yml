---
- name: Run the phases for a k3s cluster
  ansible.builtin.import_role:
    name: slipway.k8s.cluster
  vars:
    __slipway_distribution: k3s
