"""Make MetalLB's pools and BGP peers match two lists."""

from __future__ import annotations

DOCUMENTATION = r"""
module: metallb_config
short_description: Make MetalLB's pools and BGP peers match two lists
description:
  - Does for a whole list what M(slipway.k8s.metallb_pool) does for one pool, in one execution.
  - Removes the pools and peers that this module made earlier and that the lists no longer have. All others stay.
  - A pool can be renamed, and addresses can move between pools. A Service whose address moves is pinned to it by an
    annotation until MetalLB has given it back, so it is without the address only for a moment.
  - A webhook that does not answer is tried until O(timeout), 120 seconds by default. A denial fails at once.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._kube_api
  - slipway.k8s._waiting
options:
  namespace:
    description: The namespace that MetalLB runs in.
    type: str
    default: metallb-system
  pools:
    description:
      - Up to 1,000 pools, each with the options of M(slipway.k8s.metallb_pool) that describe a pool.
      - To remove one whose addresses are in use, list it with C(state=absent) and C(force=true).
    type: list
    elements: dict
    required: true
  peers:
    description: The BGP routers to announce to.
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The name of the BGPPeer.
        type: str
        required: true
      peer_address:
        description: The router's address.
        type: str
        required: true
      peer_asn:
        description: The router's AS number.
        type: int
        required: true
      my_asn:
        description: The cluster's AS number.
        type: int
        required: true
      peer_port:
        description: The router's port. MetalLB's default is V(179).
        type: int
      source_address:
        description: The address to connect from.
        type: str
      router_id:
        description: The router ID that the nodes give.
        type: str
      password:
        description: The session's TCP MD5 password. It is kept in a Secret.
        type: str
      hold_time:
        description: The hold time to ask for, in seconds.
        type: int
      keepalive_time:
        description: Seconds between keepalives. Needs an FRR backend.
        type: int
      ebgp_multihop:
        description: Whether the router is more than one hop away.
        type: bool
      bfd_profile:
        description: The name of an existing BFDProfile. Needs an FRR backend.
        type: str
      vrf:
        description: The VRF to connect from. Needs an FRR backend.
        type: str
      node_selectors:
        description: Only nodes that match one of these connect, written as for a pool.
        type: list
        elements: dict
"""

EXAMPLES = r"""
- name: Keep one pool, announced to one router
  slipway.k8s.metallb_config:
    pools:
      - {name: public, addresses: 198.51.100.0/26, mode: bgp}
    peers:
      - {name: router, peer_address: 192.0.2.1, peer_asn: 65000, my_asn: 65001}
"""

RETURN = r"""
pools:
  description: The entries of each pool, normalised.
  type: dict
  returned: success
  sample: {public: [198.51.100.0/26]}
changes:
  description: What was written, in order.
  type: list
  elements: str
  returned: always
"""

from ..module_utils._entry import run_module
from ..module_utils._kube import client
from ..module_utils._metallb import options
from ..module_utils._metallb.reconcile import manage_config


def main() -> None:
    run_module(
        manage_config,
        {
            "pools": {"type": "list", "elements": "dict", "required": True},
            "peers": {"type": "list", "elements": "dict", "default": [], "options": options.PEER},
            **options.NAMESPACE,
            **client.ARGUMENT_SPEC,
        },
        timeout=120,
    )


if __name__ == "__main__":
    main()
