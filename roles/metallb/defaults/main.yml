---
metallb_pools: []
metallb_peers: []
metallb_backend: native
metallb_download_url: https://raw.githubusercontent.com/metallb/metallb
metallb_tolerations: []
metallb_adopt: false
metallb_namespace: metallb-system
metallb_kubectl: [kubectl]
