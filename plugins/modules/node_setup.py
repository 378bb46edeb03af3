"""Give a host the packages, kernel settings and open ports of a node."""

from __future__ import annotations

DOCUMENTATION = r"""
module: node_setup
short_description: Give a host the packages, kernel settings and open ports of a node
description:
  - Modules and sysctls take effect at once and at every boot. One that is no longer listed stays until the next boot.
  - Packages are never removed. SELinux is left as it is.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  packages:
    description: Packages to install. The Debian and RHEL names of conntrack, iSCSI and NFS stand for each other.
    type: list
    elements: str
    default: []
  modules:
    description: Kernel modules to load, unless they are built in.
    type: list
    elements: str
    default: []
  sysctls:
    description: Kernel settings.
    type: dict
    default: {}
  swap:
    description: V(disable) turns swap off, now and at every boot, without editing fstab.
    type: str
    choices: [disable, keep]
    default: disable
  firewall_rules:
    description: What to let in, if firewalld or ufw is active. Without it, the firewall is left alone.
    type: list
    elements: dict
    suboptions:
      port:
        description: As V(443/tcp), V(5000-5010/udp), or a protocol. Empty for all traffic of the source.
        type: str
        default: ""
      source:
        description: A range of addresses. Empty for any.
        type: str
        default: ""
  close_other_ports:
    description: Whether rules that this module added for ports that O(firewall_rules) no longer lists are removed.
    type: bool
    default: true
  former_peers:
    description: Addresses of nodes that have left. Rules that this module added for all their traffic are removed.
    type: list
    elements: str
    default: []
  interface:
    description: The interface whose firewalld zone gets the rules. By default, the default zone.
    type: str
  environment:
    description: Variables for the package manager, such as a proxy.
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Prepare for Longhorn
  slipway.k8s.node_setup:
    packages: [open-iscsi]
    modules: [overlay, br_netfilter, iscsi_tcp]
    sysctls:
      net.ipv4.ip_forward: 1
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._node.setup import set_up


def main() -> None:
    rule = {"port": {"default": ""}, "source": {"default": ""}}
    spec = {
        "packages": {"type": "list", "elements": "str", "default": []},
        "modules": {"type": "list", "elements": "str", "default": []},
        "sysctls": {"type": "dict", "default": {}},
        "swap": {"choices": ["disable", "keep"], "default": "disable"},
        "firewall_rules": {"type": "list", "elements": "dict", "options": rule},
        "close_other_ports": {"type": "bool", "default": True},
        "former_peers": {"type": "list", "elements": "str", "default": []},
        "interface": {},
        "environment": {"type": "dict", "default": {}},
    }
    run_module(set_up, spec, timeout=600)


if __name__ == "__main__":
    main()
