---
galaxy_info:
  author: The Slipway maintainers
  description: OpenShift on AWS infrastructure that you own, resumable and removable
  license: Apache-2.0
  min_ansible_version: "2.16"
dependencies: []
