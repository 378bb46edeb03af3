---
galaxy_info:
  author: The Slipway maintainers
  description: Run an image registry that every node trusts
  license: Apache-2.0
  min_ansible_version: "2.16"
