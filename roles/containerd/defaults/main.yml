---
containerd_install: true
containerd_config: {}
containerd_registry_hosts: {}
containerd_image_archives: []
containerd_download_url: https://github.com/containerd/containerd/releases/download
containerd_runc_download_url: https://github.com/opencontainers/runc/releases/download
