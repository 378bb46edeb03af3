---
nodes:
  cp1: {kubernetes: true, groups: [kube_control_plane], hostname: a.site1}
  cp2: {kubernetes: true, groups: [kube_control_plane], hostname: a.site2}
  cp3: {kubernetes: true, groups: [kube_control_plane, kube_node]}
  w1:
    kubernetes: true
    groups: [kube_node]
    vars:
      slipway_node_name: Worker-One
      slipway_node_labels: {disk: ssd}
      slipway_node_taints: ["dedicated=web:PreferNoSchedule"]
  lb: {balances: [cp1, cp2, cp3], address: 192.168.77.10}
vars:
  slipway_api_endpoint: 192.168.77.10
  kubeadm_cluster_config:
    apiServer:
      # Or each restart waits half a minute for open watches.
      extraArgs: {shutdown-send-retry-after: true}
  slipway_manifests:  # From the directory of playbooks/site.yml.
    - ../tests/lab/manifests/web.yml
    - ../tests/molecule/kubeadm/secret.yml.j2
  shop_password: correct-horse-battery
  http_proxy: http://shop:proxy-staple@192.168.77.1:3128
