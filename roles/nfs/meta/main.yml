---
galaxy_info:
  author: The Slipway maintainers
  description: Export directories to a cluster over NFS
  license: Apache-2.0
  min_ansible_version: "2.16"
