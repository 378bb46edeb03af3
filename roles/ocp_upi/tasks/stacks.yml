---
- name: Make the stacks, independent ones side by side
  module_defaults:
    slipway.k8s.ocp_upi_stack:
      infra_id: "{{ ocp_upi_assets.infra_id }}"
      cluster_parameters: "{{ ocp_upi_assets.parameters }}"
  block:
    - name: Start on the security groups and roles
      slipway.k8s.ocp_upi_stack:
        stack: security
        wait: false
      when: not (ansible_check_mode or ocp_upi_checked.past_bootstrap)

    - name: Make the load balancers, DNS records and subnet tags
      slipway.k8s.ocp_upi_stack:
        stack: infra

    - name: Make the security groups and roles
      slipway.k8s.ocp_upi_stack:
        stack: security

    # Strictly before the masters: that they exist is then proof that it is not needed again.
    - name: Launch the bootstrap machine
      slipway.k8s.ocp_upi_stack:
        stack: bootstrap
        ignition: "{{ ocp_upi_assets.ignition.bootstrap }}"
      when: not ocp_upi_checked.past_bootstrap

    - name: Start on the workers
      slipway.k8s.ocp_upi_stack:
        stack: workers
        ignition: "{{ ocp_upi_assets.ignition.workers }}"
        wait: false
      when: ocp_upi_checked.cluster.workers_by == 'stack' and not (ansible_check_mode or ocp_upi_checked.past_bootstrap)

    - name: Launch the masters
      slipway.k8s.ocp_upi_stack:
        stack: control_plane
        ignition: "{{ ocp_upi_assets.ignition.control_plane }}"

    - name: Launch the workers
      slipway.k8s.ocp_upi_stack:
        stack: workers
        ignition: "{{ ocp_upi_assets.ignition.workers }}"
      when: ocp_upi_checked.cluster.workers_by == 'stack'
