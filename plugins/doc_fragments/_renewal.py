"""The options of the modules that renew certificates."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  days:
    description: A certificate is due from this many days before it expires.
    type: int
    default: 30
  force:
    description: Renew every certificate, whatever time it has left. A CA is never renewed.
    type: bool
    default: false
"""
