"""Run containerd for Kubernetes."""

from __future__ import annotations

DOCUMENTATION = r"""
module: containerd_service
short_description: Run containerd for Kubernetes
description:
  - Installs staged releases of containerd and runc, writes C(/etc/containerd/slipway.toml) and a unit, and restarts the
    daemon only if it must. Containers keep running. A change that does not come up is undone.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  version:
    description: Of containerd, without a leading v.
    type: str
    required: true
  runc_version:
    description: Of runc, without a leading v.
    type: str
    required: true
  architecture:
    description: As Go names it. With a version, it names the release that M(slipway.k8s.stage_releases) has staged.
    type: str
    required: true
  static:
    description: Whether the staged release is the statically linked one, C(containerd-static-VERSION-ARCHITECTURE).
    type: bool
    default: false
  pause_image:
    description: The image that holds a pod's namespaces. By default, containerd's own.
    type: str
  config:
    description: Merged over our settings, in the keys of containerd's version 2 format.
    type: dict
    default: {}
  registry_hosts:
    description: For each registry, the keys of its C(hosts.toml) in C(/etc/containerd/certs.d).
    type: dict
    default: {}
  environment:
    description: Variables for the daemon, such as a proxy.
    type: dict
    default: {}
  image_archives:
    description: Image archives on the host, imported if containerd lacks one of their images.
    type: list
    elements: path
    default: []
  only_images:
    description: Imports O(image_archives) into the daemon as it runs, and changes nothing else.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Run containerd
  slipway.k8s.containerd_service:
    version: 1.7.29
    runc_version: 1.3.3
    architecture: amd64
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._containerd.service import run_containerd
from ..module_utils._entry import run_module


def main() -> None:
    spec = {
        "version": {"required": True},
        "runc_version": {"required": True},
        "architecture": {"required": True},
        "static": {"type": "bool", "default": False},
        "pause_image": {},
        "config": {"type": "dict", "default": {}},
        "registry_hosts": {"type": "dict", "default": {}},
        "environment": {"type": "dict", "default": {}},
        "image_archives": {"type": "list", "elements": "path", "default": []},
        "only_images": {"type": "bool", "default": False},
    }
    run_module(run_containerd, spec, timeout=600)


if __name__ == "__main__":
    main()
