---
galaxy_info:
  author: The Slipway maintainers
  description: Check an inventory, observe its hosts, and decide what to do
  license: Apache-2.0
  min_ansible_version: "2.16"
