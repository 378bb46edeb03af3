---
galaxy_info:
  author: The Slipway maintainers
  description: Prepare a host to be a Kubernetes node
  license: Apache-2.0
  min_ansible_version: "2.16"
