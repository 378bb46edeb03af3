---
# Here as in site.yml, the runner includes the files beside this one where the plan has a step for them, in this order:
#   0_install.yml      on empty hosts, if there are several and a control plane is among them
#   1_start.yml        on the first control plane of a new cluster; or on those with a change, one at a time
#   2_admit_nodes.yml  on the primary, which is a healthy control plane
#   1_start.yml        on new control planes one at a time, then on new workers, then on changed workers in batches
# images.yml runs before all of those, on the control planes that are to be upgraded, or that are new together.
# api_names.yml runs before them too, on the control planes of a cluster that moves to a load balancer on each node.
# bridge.yml comes before the start of a node whose network is `bridge`.
# encryption.yml comes before the start of a control plane that lacks the keys for Secrets.
# snapshot_timer.yml and offsite.yml run on control planes whose schedule or bucket changes, and snapshot.yml before an
# upgrade. The other files are for the playbooks of the same names.
# certificate_timer.yml runs first, where that timer changes. site.yml runs renew_certs.yml, if a certificate is due.
# network_policy.yml runs last, on the primary, once kubeadm_network_policy is turned off.
- name: Plan the changes, and run the phases
  ansible.builtin.import_role:
    name: slipway.k8s.cluster
  vars:
    __slipway_distribution: kubeadm
