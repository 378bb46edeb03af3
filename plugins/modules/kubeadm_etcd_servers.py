"""Point an API server at the members of an external etcd."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kubeadm_etcd_servers
short_description: Point an API server at the members of an external etcd
description:
  - Changes C(--etcd-servers) in the API server's manifest, and keeps all its other settings.
  - It waits until the new process is ready. If that fails, the previous manifest comes back.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  node_ip:
    description: This control plane's address.
    type: str
    required: true
  endpoints:
    description: The URLs of etcd's voting members, in any order.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Use all three members
  slipway.k8s.kubeadm_etcd_servers:
    node_ip: 192.0.2.11
    endpoints: ["https://192.0.2.51:2379", "https://192.0.2.52:2379", "https://192.0.2.53:2379"]
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._kubeadm.etcd_servers import follow_etcd


def main() -> None:
    spec = {"node_ip": {"required": True}, "endpoints": {"type": "list", "elements": "str", "required": True}}
    run_module(follow_etcd, spec, timeout=600)


if __name__ == "__main__":
    main()
