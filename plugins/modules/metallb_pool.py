"""Manage a MetalLB address pool together with its advertisement."""

from __future__ import annotations

DOCUMENTATION = r"""
module: metallb_pool
short_description: Manage a MetalLB address pool together with its advertisement
description:
  - Keeps an IPAddressPool and its L2Advertisement or BGPAdvertisement as one thing, so that the two never name
    different pools. The pool is written first and removed last.
  - Refuses addresses that another pool has, and refuses to take an address away from a Service.
  - Warns when no node or no peer would announce the pool.
  - Options that are left unset are not sent, so they stay at MetalLB's default or with their other owner. Other
    advertisements are left alone, except one that has the pool's name and announces only that pool.
  - A webhook that does not answer is tried until O(timeout), 120 seconds by default. A denial fails at once.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._kube_api
  - slipway.k8s._waiting
options:
  name:
    description: The name of the pool, and of its advertisement.
    type: str
    required: true
  state:
    description: V(present) or V(absent).
    type: str
    default: present
  namespace:
    description: The namespace that MetalLB runs in.
    type: str
    default: metallb-system
  addresses:
    description:
      - Addresses, ranges and networks, in any form that P(slipway.k8s.address_ranges#filter) takes.
      - Required unless O(state=absent).
    type: raw
  mode:
    description: How the addresses are announced, V(layer2) or V(bgp).
    type: str
    default: layer2
  auto_assign:
    description: Whether Services that do not ask for this pool get addresses from it. MetalLB's default is V(true).
    type: bool
  avoid_buggy_ips:
    description: Whether to skip IPv4 addresses that end in C(.0) or C(.255). MetalLB's default is V(false).
    type: bool
  service_allocation:
    description: Keeps the pool for certain Services.
    type: dict
    suboptions:
      priority:
        description: Among the pools that fit a Service, the one with the lowest number is used.
        type: int
      namespaces:
        description: The namespaces whose Services may use the pool.
        type: list
        elements: str
      namespace_selectors:
        description: More such namespaces, by label, written like O(node_selectors).
        type: list
        elements: dict
      service_selectors:
        description: The Services that may use the pool, by label, written like O(node_selectors).
        type: list
        elements: dict
  node_selectors:
    description:
      - Only nodes that match one of these announce the pool.
      - Each is a mapping of labels to values, or a whole selector with C(matchLabels) and C(matchExpressions).
    type: list
    elements: dict
  interfaces:
    description: In layer 2 mode, the only interfaces to announce from.
    type: list
    elements: str
  peers:
    description: In BGP mode, the names of the only peers to announce to.
    type: list
    elements: str
  communities:
    description:
      - In BGP mode, the communities of the routes, such as V(65000:10), V(large:65000:1:10) or the alias of a
        Community object. Quote them, or YAML may read a number.
    type: list
    elements: str
  local_pref:
    description: In BGP mode, the local preference of the routes.
    type: int
  aggregation_length:
    description: In BGP mode, the prefix length of IPv4 routes. MetalLB's default is V(32).
    type: int
  aggregation_length_v6:
    description: In BGP mode, the prefix length of IPv6 routes. MetalLB's default is V(128).
    type: int
  force:
    description: Take addresses away even though Services hold them. Those Services get other addresses, or none.
    type: bool
    default: false
seealso:
  - module: slipway.k8s.metallb_config
    description: Renames pools, and moves addresses between them, while Services keep their addresses.
"""

EXAMPLES = r"""
- name: Announce a range on the local network
  slipway.k8s.metallb_pool:
    name: lan
    addresses: 192.0.2.200-192.0.2.220
    kubeconfig: ~/.kube/config

- name: Announce a network over BGP, through a k3s server's own kubectl
  slipway.k8s.metallb_pool:
    name: public
    addresses: [198.51.100.0/24]
    mode: bgp
    communities: ["65000:10"]
    avoid_buggy_ips: true
    kubectl: [k3s, kubectl]

- name: Remove a pool and its advertisement
  slipway.k8s.metallb_pool:
    name: lan
    state: absent
"""

RETURN = r"""
addresses:
  description: The pool's entries, normalised.
  type: list
  elements: str
  returned: success
  sample: [192.0.2.200-192.0.2.220]
changes:
  description: What was written, in order.
  type: list
  elements: str
  returned: always
  sample: [create IPAddressPool metallb-system/lan, create L2Advertisement metallb-system/lan]
"""

from ..module_utils._entry import run_module
from ..module_utils._kube import client
from ..module_utils._metallb import options
from ..module_utils._metallb.reconcile import manage_pool


def main() -> None:
    run_module(manage_pool, {**options.POOL, **options.NAMESPACE, **client.ARGUMENT_SPEC}, timeout=120)


if __name__ == "__main__":
    main()
