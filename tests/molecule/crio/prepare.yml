---
- name: Prepare the node
  hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Install the libraries of the bundle's programs, a pod network and a registry
      ansible.builtin.apt:
        name: [catatonit, conmon, crun, containernetworking-plugins, docker-registry]
        install_recommends: false
