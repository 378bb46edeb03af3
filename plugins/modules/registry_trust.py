"""Make a node's runtime trust image registries."""

from __future__ import annotations

DOCUMENTATION = r"""
module: registry_trust
short_description: Make a node's runtime trust image registries
description:
  - Each CA is trusted for its own registry alone. Nothing is restarted.
  - A registry that is no longer listed is no longer trusted.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  runtime:
    description:
      - For V(containerd), the CA and the login go into C(/etc/containerd/certs.d). For V(crio), the CA goes into
        C(/etc/containers/certs.d). For V(k3s), it is only stored, for C(registries.yaml) to name.
    type: str
    choices: [containerd, crio, k3s]
    required: true
  registries:
    description:
      - By any name, mappings of C(address) as images name it, C(authority) in PEM, and optionally C(username) and
        C(password).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Trust the registry
  slipway.k8s.registry_trust:
    runtime: containerd
    registries:
      store:
        address: registry.example.com:5000
        authority: "{{ made.authority }}"
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._registry.trust import trust


def main() -> None:
    spec = {
        "runtime": {"choices": ["containerd", "crio", "k3s"], "required": True},
        "registries": {"type": "dict", "required": True},
    }
    run_module(trust, spec)


if __name__ == "__main__":
    main()
