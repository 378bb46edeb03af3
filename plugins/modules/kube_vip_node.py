"""Keep a server's kube-vip static pods, and its record of the addresses that it holds."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kube_vip_node
short_description: Keep a server's kube-vip static pods, and its record of the addresses that it holds
description:
  - The host's side of the role C(slipway.k8s.kube_vip). Where kube-vip is a DaemonSet, only the record is kept.
  - An address that is no longer listed is taken off its interface.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._kubectl
  - slipway.k8s._waiting
options:
  addresses:
    description: The addresses that kube-vip holds on this host. With none, all that this module wrote is removed.
    type: list
    elements: dict
    required: true
    suboptions:
      address:
        description: An IPv4 or IPv6 address.
        type: str
        required: true
      interface:
        description: The interface that it is put on.
        type: str
        required: true
      workload:
        description: The name of the static pod or DaemonSet that holds it.
        type: str
        required: true
      version:
        description: The version of kube-vip that holds it.
        type: str
        required: true
  static_pods:
    description: Pod manifests, for the kubelet's C(/etc/kubernetes/manifests).
    type: list
    elements: dict
    default: []
  node_name:
    description:
      - If set, a change is undone unless the pods run on this node and the API answers at the addresses within
        O(timeout), 300 seconds by default.
    type: str
  api_port:
    description: The port of the API.
    type: int
    default: 6443
"""

EXAMPLES = r"""
- name: Take kube-vip off this server
  slipway.k8s.kube_vip_node:
    addresses: []
"""

RETURN = r"""
changes:
  description: What was done, in order.
  type: list
  elements: str
  returned: always
"""

from ..module_utils._entry import run_module
from ..module_utils._kube import kubectl
from ..module_utils._vip.kube_vip import manage


def main() -> None:
    run_module(
        manage,
        {
            "addresses": {
                "type": "list",
                "elements": "dict",
                "required": True,
                "options": {
                    name: {"type": "str", "required": True} for name in ("address", "interface", "workload", "version")
                },
            },
            "static_pods": {"type": "list", "elements": "dict", "default": []},
            "node_name": {"type": "str"},
            "api_port": {"type": "int", "default": 6443},
            **kubectl.ARGUMENT_SPEC,
        },
        timeout=300,
    )


if __name__ == "__main__":
    main()
