---
- name: Run the phases for a kubeadm cluster
  ansible.builtin.import_role:
    name: slipway.k8s.cluster
  vars:
    __slipway_distribution: kubeadm
