---
- name: Run etcd for no cluster
  hosts: e1,e2
  gather_facts: false
  roles:
    - slipway.k8s.etcd
