"""Make an image registry's CA and certificate."""

from __future__ import annotations

DOCUMENTATION = r"""
module: registry_certificate
short_description: Make an image registry's CA and certificate
description:
  - Makes a CA for ten years if there is none, and with it a certificate for one year if the names differ.
    The keys are made on the host, with C(openssl), and stay in C(/etc/slipway/registry/pki).
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  names:
    description: The DNS names and addresses by which clients reach the registry.
    type: list
    elements: str
    required: true
  renew:
    description: Issue the certificate anew, restart the registry, and wait until it serves that certificate.
    type: bool
    default: false
  hand_on_as:
    description: Set by the role, whose later steps know the CA by this name. Leave it unset.
    type: str
"""

EXAMPLES = r"""
- name: Have a certificate
  slipway.k8s.registry_certificate:
    names: [registry.example.com, 192.0.2.50]
  register: made
"""

RETURN = r"""
authority:
  description: The CA's certificate, in PEM. Empty in check mode if there is none yet.
  returned: success
  type: str
"""

from ..module_utils._entry import run_module
from ..module_utils._registry.server import ensure_certificate


def main() -> None:
    spec = {
        "names": {"type": "list", "elements": "str", "required": True},
        "renew": {"type": "bool", "default": False},
        "hand_on_as": {},
    }
    run_module(ensure_certificate, spec, timeout=120)


if __name__ == "__main__":
    main()
