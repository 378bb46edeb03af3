---
galaxy_info:
  author: The Slipway maintainers
  description: Install MetalLB, and keep its pools and BGP peers
  license: Apache-2.0
  min_ansible_version: "2.16"
