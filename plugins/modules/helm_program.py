"""Install this collection's own copy of helm."""

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_program
short_description: Install this collection's own copy of helm
description:
  - Puts a staged release at C(/usr/local/lib/slipway/helm), where it replaces no other helm.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  version:
    description: Without a leading v.
    type: str
    required: true
  architecture:
    description: As Go names it. With the version, it names the release that M(slipway.k8s.stage_releases) has staged.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Have helm
  slipway.k8s.helm_program:
    version: 4.2.0
    architecture: amd64
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._helm.program import install


def main() -> None:
    run_module(install, {"version": {"required": True}, "architecture": {"required": True}})


if __name__ == "__main__":
    main()
