---
# Each play gets just the hosts that have work in it. docs/architecture.md lists the phases of each.
# A tag from the plan is `always`, or else `never`, so that a task with nothing to do costs no time and prints nothing.
- name: Observe the hosts, and plan
  hosts: "{{ query('slipway.k8s.plan', 'targets', 'observe') or '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Observe and plan
      ansible.builtin.import_role:
        name: slipway.k8s.preflight
        tasks_from: plan_after_validation.yml

- name: Prepare hosts, update the control plane, and join new nodes
  hosts: "{{ query('slipway.k8s.plan', 'hosts', 'build') or '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Download
      ansible.builtin.import_role:
        name: slipway.k8s.cluster
        tasks_from: download.yml
      tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'download') }}"]

    - name: Lock
      ansible.builtin.import_role:
        name: slipway.k8s.cluster
        tasks_from: lock.yml
      tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'lock') }}"]

    - name: Prepare hosts
      ansible.builtin.import_role:
        name: slipway.k8s.cluster
        tasks_from: run.yml
      vars:
        __slipway_play: prepare
      tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'prepare') }}"]

    - name: Create, update and join etcd and the control plane
      ansible.builtin.import_role:
        name: slipway.k8s.cluster
        tasks_from: run.yml
      vars:
        __slipway_play: control_plane
      tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'control_plane') }}"]

    - name: Join new workers
      ansible.builtin.import_role:
        name: slipway.k8s.cluster
        tasks_from: run.yml
      vars:
        __slipway_play: join_workers
      tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'join_workers') }}"]

- name: Update the workers, in batches
  hosts: "{{ query('slipway.k8s.plan', 'hosts', 'restart_workers') or '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  serial: "{{ lookup('slipway.k8s.plan', 'serial') }}"
  tags: always
  tasks:
    - name: Run the phases
      ansible.builtin.import_role:
        name: slipway.k8s.cluster
        tasks_from: run.yml
      vars:
        __slipway_play: restart_workers

    - name: Begin no further batch after a failure
      ansible.builtin.meta: end_play
      when: query('slipway.k8s.plan', 'hosts', 'restart_workers') | length == 0

- name: Apply the add-ons, and wait for every node
  hosts: "{{ query('slipway.k8s.plan', 'hosts', 'finish') or '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Run the phases
      ansible.builtin.import_role:
        name: slipway.k8s.cluster
        tasks_from: run.yml
      vars:
        __slipway_play: finish
      when: not lookup('slipway.k8s.plan', 'is_quiet')
      tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'busy') }}"]

    - name: Unlock, and sum up
      ansible.builtin.import_role:
        name: slipway.k8s.cluster
        tasks_from: end.yml
      when: not lookup('slipway.k8s.plan', 'is_quiet')
      tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'busy') }}"]

    - name: Check that the cluster is healthy
      slipway.k8s.confirm:
      delegate_to: "{{ lookup('slipway.k8s.plan', 'primary', 'api') }}"
      become: true
      when: lookup('slipway.k8s.plan', 'is_quiet')
      tags: ["{{ lookup('slipway.k8s.plan', 'tag', 'quiet') }}"]
