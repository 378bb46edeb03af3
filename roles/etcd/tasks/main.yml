---
- name: Run the phases for this role alone
  ansible.builtin.import_role:
    name: slipway.k8s.cluster
  vars:
    __slipway_alone: etcd
