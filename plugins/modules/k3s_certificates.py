"""Renew a k3s node's certificates."""

from __future__ import annotations

DOCUMENTATION = r"""
module: k3s_certificates
short_description: Renew a k3s node's certificates
description:
  - If any certificate is due, it renews them all. A server is stopped for C(k3s certificate rotate), which needs k3s
    v1.22.5 or later. An agent is restarted, and gets new ones from a server, so renew the servers first.
  - It waits until the node is healthy and serves the new certificates. Pods keep running.
  - The node must have been set up by M(slipway.k8s.k3s_init).
  - It does not ask whether etcd can spare this member. C(renew_certs.yml) does, and takes one server at a time.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._renewal
  - slipway.k8s._waiting
options:
  program:
    description: Where k3s is.
    type: path
    default: /usr/local/bin/k3s
  wait_for:
    description: What the Node must be afterwards. Without a CNI it can only be V(registered).
    type: str
    choices: [ready, registered]
    default: ready
"""

EXAMPLES = r"""
- name: Renew every certificate
  slipway.k8s.k3s_certificates:
    force: true
  throttle: 1
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._host.certificates import RENEWAL_SPEC
from ..module_utils._k3s.certificates import renew

ARGUMENT_SPEC = {
    **RENEWAL_SPEC,
    "program": {"type": "path", "default": "/usr/local/bin/k3s"},
    "wait_for": {"choices": ["ready", "registered"], "default": "ready"},
}


def main() -> None:
    run_module(renew, ARGUMENT_SPEC, timeout=300)


if __name__ == "__main__":
    main()
