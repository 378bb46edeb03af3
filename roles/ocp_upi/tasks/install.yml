---
# Every step reads its progress from AWS or the cluster, and takes the ocp_upi_* variables by itself.
- name: Build the cluster from the controller
  vars:
    ansible_connection: local
    ansible_become: false
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  block:
    - name: Check the settings and the AWS account
      slipway.k8s.ocp_upi_preflight:
      register: ocp_upi_checked

    - name: Make the network
      slipway.k8s.ocp_upi_stack:
        stack: network
        cluster_parameters: "{{ ocp_upi_checked.network_parameters }}"
      when: ocp_upi_checked.cluster.create_network

    - name: Make or find the Ignition configs
      slipway.k8s.ocp_upi_assets:
      register: ocp_upi_assets

    - name: Make the stacks
      ansible.builtin.import_tasks: stacks.yml

    - name: Wait for the masters to take over
      slipway.k8s.ocp_upi_cluster:
        stage: bootstrap
      when: not ocp_upi_checked.past_bootstrap

    - name: Remove the bootstrap machine and its secret
      slipway.k8s.ocp_upi_stack:
        stack: bootstrap
        infra_id: "{{ ocp_upi_assets.infra_id }}"
        state: absent
      when: not ocp_upi_checked.cluster.keep_bootstrap

    - name: Let the nodes join
      slipway.k8s.ocp_upi_cluster:
        stage: nodes

    - name: Set up the routers and their names
      slipway.k8s.ocp_upi_cluster:
        stage: ingress

    - name: Wait for the installation to complete
      slipway.k8s.ocp_upi_cluster:
        stage: install
      register: ocp_upi_result
