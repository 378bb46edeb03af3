"""Export directories over NFS."""

from __future__ import annotations

DOCUMENTATION = r"""
module: nfs_exports
short_description: Export directories over NFS
description:
  - The server's packages must be installed. A change of the exports is a reload, which interrupts no client.
  - A missing directory is made. An existing one is never changed or deleted.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  exports:
    description: All the directories that this collection is to export.
    type: list
    elements: dict
    suboptions:
      path:
        description: An absolute path, with no spaces or quotes.
        type: str
        required: true
      read_only:
        description: Whether clients may only read.
        type: bool
        default: false
      root_squash:
        description: Whether a client's root acts as the user 65534, who then owns a directory that is made.
        type: bool
        default: true
  clients:
    description: The addresses and networks that may mount them.
    type: list
    elements: str
  server:
    description: The kernel's server, or NFS-Ganesha in user space.
    type: str
    choices: [kernel, ganesha]
    default: kernel
  state:
    description: V(absent) withdraws our exports, and leaves any others of the kernel's server.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Export a directory
  slipway.k8s.nfs_exports:
    exports:
      - path: /srv/nfs
    clients: [192.0.2.0/24]
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._nfs.server import export


def main() -> None:
    each = {
        "path": {"required": True},
        "read_only": {"type": "bool", "default": False},
        "root_squash": {"type": "bool", "default": True},
    }
    spec = {
        "exports": {"type": "list", "elements": "dict", "options": each},
        "clients": {"type": "list", "elements": "str"},
        "server": {"choices": ["kernel", "ganesha"], "default": "kernel"},
        "state": {"choices": ["present", "absent"], "default": "present"},
    }
    run_module(export, spec, timeout=120, required_if=[("state", "present", ("exports", "clients"))])


if __name__ == "__main__":
    main()
