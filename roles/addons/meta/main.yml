---
galaxy_info:
  author: The Slipway maintainers
  description: Apply the user's own manifests and charts to a cluster
  license: Apache-2.0
  min_ansible_version: "2.16"
