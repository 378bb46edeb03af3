---
# The hosts of the grown cluster. Those in no group yet are given theirs by the tests.
nodes:
  e1: {groups: [etcd]}
  e2: {}
  cp1: {kubernetes: true, groups: [kube_control_plane]}
  cp2: {kubernetes: true}
  w1: {kubernetes: true, groups: [kube_node]}
  w2: {kubernetes: true}
  lb: {balances: [cp1, cp2], address: 192.168.77.10}
vars:
  slipway_api_endpoint: 192.168.77.10
  # So that a busy machine causes no election.
  etcd_config: {heartbeat-interval: 250, election-timeout: 2500}
  # Debian's etcd is some patches older than kubeadm asks for.
  kubeadm_ignore_preflight_errors: [SystemVerification, ExternalEtcdVersion]
  kubeadm_cluster_config:
    apiServer:
      # Or each restart waits half a minute for open watches.
      extraArgs: {shutdown-send-retry-after: true}
  slipway_manifests:  # From the directory of playbooks/site.yml.
    - ../tests/lab/manifests/web.yml
