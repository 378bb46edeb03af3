"""Install k3s's SELinux policy."""

from __future__ import annotations

DOCUMENTATION = r"""
module: k3s_selinux
short_description: Install k3s's SELinux policy
description:
  - Unless the host has the policy, adds its signed repository and installs C(k3s-selinux) with dnf.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options:
  repository:
    description: The base URL of the repository.
    type: str
    required: true
  key:
    description: The URL of the key that signs the package.
    type: str
    required: true
  environment:
    description: Environment variables for dnf, such as the proxy's.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Install the policy from a mirror
  slipway.k8s.k3s_selinux:
    repository: https://mirror.example.com/k3s/stable/common/centos/9/noarch
    key: https://mirror.example.com/public.key
"""

RETURN = r"""
changes:
  description: What was done, or in check mode would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._k3s.selinux import install_policy

ARGUMENT_SPEC = {
    "repository": {"type": "str", "required": True},
    "key": {"type": "str", "required": True, "no_log": False},
    "environment": {"type": "dict", "default": {}},
}


def main() -> None:
    run_module(install_policy, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
