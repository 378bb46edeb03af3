---
# As plan.yml, for a play that begins after the validation, and so can leave out the tasks that would be skipped.
- name: Complete the groups
  ansible.builtin.import_tasks: groups.yml
  tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'ungrouped') }}"]

- name: Observe each host
  ansible.builtin.import_tasks: observe.yml
  tags: always

- name: Observe hosts outside --limit
  ansible.builtin.import_tasks: observe_others.yml
  tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'limited') }}"]

- name: Plan the changes
  ansible.builtin.import_tasks: decide.yml
  tags: always
