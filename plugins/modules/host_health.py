"""Wait until a host is back at work."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_health
short_description: Wait until a host is back at work
description:
  - Waits for every service that this collection runs on the host, for its etcd and its API server if it has them, and
    for a status of its node that was posted since the kubelet started.
  - Changes nothing. In check mode it does not wait.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  ready:
    description: If false, it is enough that the node has reported in.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Wait after a reboot
  slipway.k8s.host_health:
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._recovery import await_host


def main() -> None:
    run_module(await_host, {"ready": {"type": "bool", "default": True}}, timeout=600)


if __name__ == "__main__":
    main()
