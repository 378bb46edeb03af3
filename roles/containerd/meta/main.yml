---
galaxy_info:
  author: The Slipway maintainers
  description: Run containerd and runc from their makers' releases
  license: Apache-2.0
  min_ansible_version: "2.16"
