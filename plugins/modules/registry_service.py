"""Run an image registry."""

from __future__ import annotations

DOCUMENTATION = r"""
module: registry_service
short_description: Run an image registry
description:
  - Runs a staged release of CNCF Distribution as a user of its own, with the certificate that
    M(slipway.k8s.registry_certificate) has made. A change that does not come up is undone.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  version:
    description: Without a leading v.
    type: str
    required: true
  architecture:
    description: As Go names it. With the version, it names the release that M(slipway.k8s.stage_releases) has staged.
    type: str
    required: true
  port:
    description: The port, on every address of the host.
    type: int
    default: 5000
  data_dir:
    description: Where the images are kept.
    type: path
    default: /var/lib/registry
  users:
    description: Each user's password, hashed with C(htpasswd). With none, anyone may pull and push.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Run a registry
  slipway.k8s.registry_service:
    version: 3.1.1
    architecture: amd64
    users:
      ci: "{{ vault_ci_password }}"
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._registry.server import run_registry


def main() -> None:
    spec = {
        "version": {"required": True},
        "architecture": {"required": True},
        "port": {"type": "int", "default": 5000},
        "data_dir": {"type": "path", "default": "/var/lib/registry"},
        "users": {"type": "dict", "default": {}},
    }
    run_module(run_registry, spec, timeout=120)


if __name__ == "__main__":
    main()
