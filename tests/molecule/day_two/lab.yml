---
nodes:
  cp1: {kubernetes: true, groups: [kube_control_plane, kube_node]}
  cp2: {kubernetes: true, groups: [kube_control_plane, kube_node]}
  cp3: {kubernetes: true, groups: [kube_control_plane, kube_node]}
  w1: {kubernetes: true, groups: [kube_node]}
  lb: {balances: [cp1, cp2, cp3], address: 192.168.77.10}
vars:
  kubeadm_version: v1.33.4
  slipway_api_endpoint: 192.168.77.10
  kubeadm_cluster_config:
    apiServer:
      # Or each restart waits half a minute for open watches.
      extraArgs: {shutdown-send-retry-after: true}
