---
slipway_cluster_name: slipway
slipway_api_vip_provider: kube_vip
slipway_api_vip_check_unused: true
slipway_node_labels: {}
slipway_node_taints: []
slipway_replace_stale_node: false
slipway_artifacts: ~/.cache/slipway
slipway_offline: false
slipway_checksums: {}
slipway_batch: 20%
slipway_timeout: 600
slipway_drain_timeout: 300
slipway_drain_delete_emptydir: true
slipway_certs_days: 30
slipway_certs_renew_all: false
slipway_skip_checks: []
no_proxy: []
