"""Take a snapshot of a kubeadm cluster."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kubeadm_snapshot
short_description: Take a snapshot of a kubeadm cluster
description:
  - Runs on a control plane. It saves etcd, stacked or external, with the cluster's keys and the files that the control
    plane's flags name, in one verified archive that only root can read.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  path:
    description: The archive. It is written at every call.
    type: path
    required: true
  cluster_name:
    description: Is noted in the archive.
    type: str
    required: true
  keep:
    description: If O(path) is named as in C(CLUSTER-20260131T120000Z-KIND.tar.gz), how many of that kind stay.
    type: int
    default: 10
"""

EXAMPLES = r"""
- name: Take a snapshot
  slipway.k8s.kubeadm_snapshot:
    path: /var/backups/slipway/shop.tar.gz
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
from ..module_utils._kubeadm.snapshot import take


def main() -> None:
    spec = {
        "path": {"type": "path", "required": True},
        "cluster_name": {"required": True},
        "keep": {"type": "int", "default": 10},
    }
    run_module(take, spec, timeout=600)


if __name__ == "__main__":
    main()
