---
- name: Build a cluster by hand, with nothing of the collection
  hosts: plain
  become: true
  gather_facts: false
  tasks:
    - name: Follow kubeadm's manual  # noqa: command-instead-of-shell
      ansible.builtin.shell:
        cmd: "{{ lookup('ansible.builtin.template', 'by_hand.sh.j2') }}"
      changed_when: true
