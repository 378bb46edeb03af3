"""Make one k3s server ready for a restore."""

from __future__ import annotations

DOCUMENTATION = r"""
module: k3s_restore
short_description: Make a k3s server ready for a restore
description:
  - One server's part in C(restore.yml), which unpacks the snapshot first. M(slipway.k8s.k3s_init) then starts the
    first server from it, and joins the others.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  state:
    description: The step.
    type: str
    required: true
    choices:
      checked: Fails unless the server has, or is given, the token that opens the data. It changes nothing.
      set_aside: Stops and disables k3s, and moves its datastore and keys to O(directory). Pods keep running.
  survivor:
    description: The cluster comes back from this server's own data, which is therefore copied and not moved.
    type: bool
    default: false
  directory:
    description: Where the data goes.
    type: path
  data_dir:
    description: k3s's data directory. By default, the one that its configuration names.
    type: path
  token:
    description: For a snapshot of k3s's own, the cluster's token at that time.
    type: str
"""

EXAMPLES = r"""
- name: Stop k3s, and move its data away
  slipway.k8s.k3s_restore:
    state: set_aside
    directory: /var/backups/slipway/before-restore
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._k3s.restore import prepare

ARGUMENT_SPEC = {
    "state": {"choices": ["checked", "set_aside"], "required": True},
    "survivor": {"type": "bool", "default": False},
    "directory": {"type": "path"},
    "data_dir": {"type": "path"},
    "token": {"type": "str", "no_log": True},
}


def main() -> None:
    run_module(prepare, ARGUMENT_SPEC, required_if=[("state", "set_aside", ["directory"])])


if __name__ == "__main__":
    main()
