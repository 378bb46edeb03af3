---
galaxy_info:
  author: The Slipway maintainers
  description: Run an external etcd for kubeadm
  license: Apache-2.0
  min_ansible_version: "2.16"
