"""Turn the memory cgroup on in a Raspberry Pi's kernel command line."""

from __future__ import annotations

DOCUMENTATION = r"""
module: raspberry_pi_cgroup
short_description: Turn on the memory cgroup of a Raspberry Pi
description:
  - Adds C(cgroup_memory=1 cgroup_enable=memory) to C(cmdline.txt). It takes effect at the next boot.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  path:
    description: The file. By default C(/boot/firmware/cmdline.txt), or else C(/boot/cmdline.txt).
    type: path
"""

EXAMPLES = r"""
- name: Turn on the memory cgroup
  slipway.k8s.raspberry_pi_cgroup:
"""

RETURN = r"""
changes:
  description: What was done, or in check mode would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._k3s.boot import enable_memory_cgroup


def main() -> None:
    run_module(enable_memory_cgroup, {"path": {"type": "path"}})


if __name__ == "__main__":
    main()
