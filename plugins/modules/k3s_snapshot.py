"""Save a k3s server's datastore in an archive on that server."""

from __future__ import annotations

DOCUMENTATION = r"""
module: k3s_snapshot
short_description: Take a snapshot of a k3s cluster
description:
  - Saves embedded etcd, through C(k3s etcd-snapshot), or a single server's SQLite. k3s keeps running.
  - The archive is verified, and only root can read it. It holds the tokens, and so all that C(restore.yml) needs.
  - Each call takes a new snapshot. It does not go to S3.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  path:
    description: The archive to write.
    type: path
    required: true
  cluster_name:
    description: Noted in the archive.
    type: str
    required: true
  endpoint:
    description: The API's address, as C(host:port). Noted in the archive.
    type: str
    default: ""
  keep:
    description: If O(path) is named C(CLUSTER-TIME-KIND.tar.gz), only so many of that kind stay in its directory.
    type: int
    default: 10
  program:
    description: Where k3s is.
    type: path
    default: /usr/local/bin/k3s
"""

EXAMPLES = r"""
- name: Take a snapshot
  slipway.k8s.k3s_snapshot:
    path: /var/backups/slipway/before-the-move.tar.gz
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
from ..module_utils._k3s.snapshot import take

ARGUMENT_SPEC = {
    "path": {"type": "path", "required": True},
    "cluster_name": {"type": "str", "required": True},
    "endpoint": {"type": "str", "default": ""},
    "keep": {"type": "int", "default": 10},
    "program": {"type": "path", "default": "/usr/local/bin/k3s"},
}


def main() -> None:
    run_module(take, ARGUMENT_SPEC, timeout=300)


if __name__ == "__main__":
    main()
