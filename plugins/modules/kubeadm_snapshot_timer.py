"""Take snapshots of a kubeadm cluster on a schedule."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kubeadm_snapshot_timer
short_description: Take snapshots of a kubeadm cluster on a schedule
description:
  - Installs C(slipway-snapshot.timer) on a control plane. It does what M(slipway.k8s.kubeadm_snapshot) does.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  calendar:
    description: As systemd's C(OnCalendar).
    type: str
    required: true
  directory:
    description: Where the archives go.
    type: path
    required: true
  cluster_name:
    description: Begins each archive's name.
    type: str
    required: true
  keep:
    description: How many stay.
    type: int
    default: 10
  python:
    description: The interpreter that the timer uses.
    type: path
    default: /usr/bin/python3
"""

EXAMPLES = r"""
- name: Take a snapshot every night
  slipway.k8s.kubeadm_snapshot_timer:
    calendar: daily
    directory: /var/backups/slipway
    cluster_name: shop
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._kubeadm.schedule import install


def main() -> None:
    spec = {
        "calendar": {"required": True},
        "directory": {"type": "path", "required": True},
        "cluster_name": {"required": True},
        "keep": {"type": "int", "default": 10},
        "python": {"type": "path", "default": "/usr/bin/python3"},
    }
    run_module(install, spec)


if __name__ == "__main__":
    main()
