---
namespace: slipway
name: k8s
version: 0.1.0
readme: README.md
description: Build and run Kubernetes clusters with one playbook that is safe to run at any time
authors:
  - The Slipway maintainers
license_file: LICENSE
tags: [infrastructure, linux, kubernetes, k3s, kubeadm, openshift]
# Galaxy wants one. This is an example: give the real one before publishing.
repository: https://example.com/slipway/k8s
dependencies: {}
build_ignore:
  - .*
  - Makefile
  - ansible.cfg
  - collections
  - group_vars
  - host_vars
  - hosts.yml
  - inventory
  - playbooks/collections
  - playbooks/group_vars
  - playbooks/host_vars
  - pyproject.toml
  - requirements-dev.txt
  - site.yml
  - tests
  - tools
  - '*.ini'
  - '*.tar.gz'
