---
galaxy_info:
  author: The Slipway maintainers
  description: Build and keep a k3s cluster
  license: Apache-2.0
  min_ansible_version: "2.16"
