---
# The inventory says little. The ranges, the token, a node's name and the rest are known only to the hosts.
nodes:
  tim: {groups: [server]}
  k3s-io: {groups: [server]}
  script: {groups: [server]}
  tim-agent: {groups: [agent]}
  xan-agent: {groups: [agent]}
vars:
  k3s_download_url: file:///nowhere
  node_swap: keep
  slipway_timeout: 150
  slipway_api_vip: 192.168.77.200
  metallb_pools:
    - {name: first-pool, addresses: 192.168.77.210-192.168.77.219}
