"""Hold the floating address of a Kubernetes API with keepalived."""

from __future__ import annotations

DOCUMENTATION = r"""
module: keepalived
short_description: Hold the floating address of a Kubernetes API with keepalived
description:
  - Runs the installed keepalived as C(slipway-keepalived.service), with a configuration of its own. A keepalived that
    runs for another purpose is not touched.
  - Among the hosts that are given an address, one whose own API server is ready holds it. They find each other by
    VRRP's multicast.
  - A change is undone if this host's API is ready and no host holds the address within O(timeout), 60 seconds by
    default.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  state:
    description:
      - V(standby) changes no file. If this host holds an address, it hands it to another whose API is ready. Use it
        before restarting a server.
      - V(absent) stops the unit, releases its addresses and removes its files.
    type: str
    choices: [present, standby, absent]
    default: present
  addresses:
    description: The floating addresses. Required if O(state=present).
    type: list
    elements: dict
    suboptions:
      address:
        description: An IPv4 or IPv6 address.
        type: str
        required: true
      interface:
        description: The interface of this host that is on the address's network.
        type: str
        required: true
      router_id:
        description: The VRRP router id, from 1 to 255 and unique on the network. By default made from the address.
        type: int
      priority:
        description:
          - From 1 to 254. The highest takes over when the holder goes; it never takes the address from a sound holder.
          - Give each host its own, 10 or more apart, so that two do not take over at once.
        type: int
        default: 100
  api_port:
    description: The port of this host's own API server.
    type: int
    default: 6443
  client_certificate:
    description: A certificate to ask the API server with, for one that refuses anonymous requests. Used once it exists.
    type: path
  client_key:
    description: That certificate's key.
    type: path
  python:
    description:
      - The Python that runs the readiness check.
      - By default C(/usr/bin/python3), or else the one that runs this module.
    type: path
"""

EXAMPLES = r"""
- name: Share an address among the servers
  slipway.k8s.keepalived:
    addresses:
      - address: 192.0.2.100
        interface: eth0
        priority: "{{ 200 - 20 * ansible_play_hosts_all.index(inventory_hostname) }}"

- name: Move the address away before maintenance
  slipway.k8s.keepalived:
    state: standby
"""

RETURN = r"""
changes:
  description: What was done, in order.
  type: list
  elements: str
  returned: always
"""

from ..module_utils._entry import run_module
from ..module_utils._vip.keepalived import manage


def main() -> None:
    run_module(
        manage,
        {
            "state": {"type": "str", "choices": ["present", "standby", "absent"], "default": "present"},
            "addresses": {
                "type": "list",
                "elements": "dict",
                "options": {
                    "address": {"type": "str", "required": True},
                    "interface": {"type": "str", "required": True},
                    "router_id": {"type": "int"},
                    "priority": {"type": "int", "default": 100},
                },
            },
            "api_port": {"type": "int", "default": 6443},
            "client_certificate": {"type": "path"},
            "client_key": {"type": "path", "no_log": False},
            "python": {"type": "path"},
        },
        timeout=60,
        required_if=[("state", "present", ["addresses"])],
        required_together=[("client_certificate", "client_key")],
    )


if __name__ == "__main__":
    main()
