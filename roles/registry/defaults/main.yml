---
registry_port: 5000
registry_data_dir: /var/lib/registry
registry_users: {}
registry_download_url: https://github.com/distribution/distribution/releases/download
