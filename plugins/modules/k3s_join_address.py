"""Change the server that a k3s node asks first."""

from __future__ import annotations

DOCUMENTATION = r"""
module: k3s_join_address
short_description: Change the server that a k3s node asks first
description:
  - For a node that joined through a server which is being removed. Nothing restarts; k3s reads it at its next start.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  server:
    description: The URL of a server that stays. A server that is left alone needs none.
    type: str
"""

EXAMPLES = r"""
- name: Ask another server from now on
  slipway.k8s.k3s_join_address:
    server: https://192.0.2.2:6443
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._k3s.leaving import change_join_address


def main() -> None:
    run_module(change_join_address, {"server": {}})


if __name__ == "__main__":
    main()
