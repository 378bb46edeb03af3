---
kube_vip_image: ghcr.io/kube-vip/kube-vip
kube_vip_mode: arp
kube_vip_bgp_peers: []
kube_vip_env: {}
