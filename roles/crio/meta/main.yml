---
galaxy_info:
  author: The Slipway maintainers
  description: Run CRI-O, and switch its runtime safely
  license: Apache-2.0
  min_ansible_version: "2.16"
