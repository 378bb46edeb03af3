"""Remove what this collection installed on a host."""

from __future__ import annotations

DOCUMENTATION = r"""
module: host_reset
short_description: Remove what this collection installed on a host
description:
  - Stops every pod, deletes the node's data, removes our files and firewall rules, and restores what ours replaced.
  - It leaves OS packages, the running kernel's settings, and any program that this collection did not install.
  - It asks for no confirmation. The C(reset) playbook does.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  services:
    description:
      - Remove only these services' files and units, and no data.
    type: list
    elements: str
"""

EXAMPLES = r"""
- name: Return the host to how it was
  slipway.k8s.host_reset:
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._reset import reset_host


def main() -> None:
    run_module(reset_host, {"services": {"type": "list", "elements": "str"}})


if __name__ == "__main__":
    main()
