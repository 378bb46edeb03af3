"""Run a pod network that needs no image."""

from __future__ import annotations

DOCUMENTATION = r"""
module: bridge_network
short_description: Run a pod network that needs no image
description:
  - Installs a small service that gives this kubeadm node's pods a bridge, and keeps a route to each other node's pods.
  - All nodes must share one layer 2 network, and the group C(system:nodes) must be allowed to list and watch nodes.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  node_name:
    description: This node.
    type: str
    required: true
  pod_ranges:
    description: The cluster's pod ranges. Traffic that leaves them is masqueraded.
    type: list
    elements: str
    required: true
  python:
    description: The interpreter that runs the service.
    type: path
    default: /usr/bin/python3
"""

EXAMPLES = r"""
- name: Run the bridge network
  slipway.k8s.bridge_network:
    node_name: worker1
    pod_ranges: [10.244.0.0/16]
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._bridge.wanted import service
from ..module_utils._entry import run_module
from ..module_utils._host.converge import converge


def main() -> None:
    spec = {
        "node_name": {"required": True},
        "pod_ranges": {"type": "list", "elements": "str", "required": True},
        "python": {"type": "path", "default": "/usr/bin/python3"},
    }
    run_module(lambda params, job: converge(service(params), job), spec, timeout=60)


if __name__ == "__main__":
    main()
