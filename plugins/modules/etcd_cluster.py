"""Take a snapshot of an external etcd, and remove members."""

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_cluster
short_description: Take a snapshot of an external etcd, and remove members
description:
  - Runs on a healthy member. The snapshot comes first.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  address:
    description: This member's.
    type: str
    required: true
  snapshot_dir:
    description: Where a snapshot is saved, at every call. The newest five are kept. Without it, none is taken.
    type: str
  remove_members:
    description: Addresses of the members that are to go.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Take a snapshot
  slipway.k8s.etcd_cluster:
    address: 192.0.2.51
    snapshot_dir: /var/backups/etcd
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._etcd.upkeep import tend


def main() -> None:
    spec = {
        "address": {"required": True},
        "snapshot_dir": {},
        "remove_members": {"type": "list", "elements": "str", "default": []},
    }
    run_module(tend, spec, timeout=600)


if __name__ == "__main__":
    main()
