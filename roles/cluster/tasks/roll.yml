---
# The one way in which a member is restarted. Each module verifies its own change, and undoes it if that fails.
- name: Pass the gate before the drain too, so that a refusal moves no pod
  ansible.builtin.include_tasks: gate.yml
  when: __slipway_wave == 'servers' and inventory_hostname in query('slipway.k8s.plan', 'drain')

- name: Drain the node, if the change needs it
  slipway.k8s.run_steps:
    wave: drain
  delegate_to: "{{ lookup('slipway.k8s.plan', 'lead') }}"
  become: true

- name: Pass the gate
  ansible.builtin.include_tasks: gate.yml
  when: __slipway_wave == 'servers'

- name: Activate
  ansible.builtin.import_tasks: on_host.yml

- name: Lift our cordon, if any
  slipway.k8s.run_steps:
    wave: uncordon
  delegate_to: "{{ lookup('slipway.k8s.plan', 'lead') }}"
  become: true
