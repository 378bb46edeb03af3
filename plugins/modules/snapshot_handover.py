"""Copy a snapshot to where the login user can fetch it."""

from __future__ import annotations

DOCUMENTATION = r"""
module: snapshot_handover
short_description: Copy a snapshot to where the login user can fetch it
description:
  - M(ansible.builtin.fetch) would pass a file that only root can read through memory, whole.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  src:
    description: The snapshot.
    type: path
    required: true
  dest:
    description: The copy. Only the owner of its directory can read it.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Let the user admin read a snapshot
  slipway.k8s.snapshot_handover:
    src: /var/backups/slipway/shop-20260131T120000Z-manual.tar.gz
    dest: /home/admin/shop.tar.gz
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._snapshot.restoring import hand_over


def main() -> None:
    run_module(hand_over, {name: {"type": "path", "required": True} for name in ("src", "dest")})


if __name__ == "__main__":
    main()
