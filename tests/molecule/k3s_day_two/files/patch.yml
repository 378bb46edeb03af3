---
- name: Note whether the node is cordoned by now
  ansible.builtin.command: k3s kubectl get node {{ inventory_hostname }} --output=jsonpath={.spec.unschedulable}
  delegate_to: s3
  become: true
  register: cordon
  changed_when: false

- name: Install an update, which on some hosts needs a reboot
  ansible.builtin.copy:
    dest: "{{ '/run/reboot-required' if inventory_hostname in needing_a_reboot else '/run/patched' }}"
    content: ""
    mode: "0644"
  become: true
  failed_when: cordon.stdout != 'true'
