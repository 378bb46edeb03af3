"""Run a member of an external etcd."""

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_member
short_description: Run a member of an external etcd
description:
  - Installs a staged release of etcd under systemd, with the certificates of M(slipway.k8s.etcd_credentials).
  - An empty host founds etcd; or it joins as a learner, and is promoted once in sync. A join that was cut off is
    completed. On a member, a change that does not come up is undone.
  - It looks at one host only. Use the C(etcd) role to have founding, order and quorum decided for you.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  name:
    description: The member's name.
    type: str
    required: true
  address:
    description: At which clients and peers reach it.
    type: str
    required: true
  version:
    description: Of etcd, with a leading v.
    type: str
    required: true
  architecture:
    description: As Go names it. With the version, it names the release that M(slipway.k8s.stage_releases) has staged.
    type: str
    required: true
  data_dir:
    description: Where its data is.
    type: str
    default: /var/lib/etcd
  config:
    description: Further flags of etcd's, without their leading hyphens.
    type: dict
    default: {}
  found:
    description: Whether an empty host founds a new etcd. A member ignores it.
    type: bool
    default: false
  peers:
    description: Addresses of the members to join. A voter ignores it.
    type: list
    elements: str
    default: []
  replace:
    description: Whether data of a member that etcd has removed is set aside, so that the host can join anew.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Join etcd
  slipway.k8s.etcd_member:
    name: etcd2
    address: 192.0.2.52
    version: v3.5.30
    architecture: amd64
    peers: [192.0.2.51]
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._etcd.member import run_member


def main() -> None:
    spec = {
        "name": {"required": True},
        "address": {"required": True},
        "version": {"required": True},
        "architecture": {"required": True},
        "data_dir": {"default": "/var/lib/etcd"},
        "config": {"type": "dict", "default": {}},
        "found": {"type": "bool", "default": False},
        "peers": {"type": "list", "elements": "str", "default": []},
        "replace": {"type": "bool", "default": False},
    }
    run_module(run_member, spec, timeout=600)


if __name__ == "__main__":
    main()
