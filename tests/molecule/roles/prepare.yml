---
- name: Turn a firewall on, with only SSH open
  hosts: cp:worker
  gather_facts: false
  become: true
  tasks:
    - name: Install and start firewalld on one host and ufw on the other  # noqa: command-instead-of-module
      ansible.builtin.shell: "apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes {{ scripts[inventory_hostname] }}"
      changed_when: true
      vars:
        scripts:
          cp: firewalld && systemctl start firewalld
          worker: ufw && ufw allow 22/tcp && ufw --force enable
