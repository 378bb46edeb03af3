"""Publish kubeadm's settings, and let new nodes in."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kubeadm_cluster
short_description: Publish kubeadm's settings, and let new nodes in
description:
  - Runs on a control plane. It brings the C(kubeadm-config) and C(cluster-info) ConfigMaps, kube-proxy and CoreDNS in
    line with the settings, and makes short-lived join credentials.
  - With O(invite) it returns secrets, so give the task C(no_log).
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  node_name:
    description: This control plane.
    type: str
    required: true
  node_ip:
    description: Its address.
    type: str
    required: true
  cluster_config:
    description: Keys of ClusterConfiguration (v1beta4). Without it, nothing is published.
    type: dict
  proxy_config:
    description: Keys of KubeProxyConfiguration.
    type: dict
    default: {}
  published:
    description: For a cluster that plain kubeadm made, the digest of each part of the settings that it already follows.
    type: dict
    default: {}
  their_addons:
    description: Add-ons that kubeadm never installed in this cluster. A workload of that name is never deleted.
    type: list
    elements: str
    choices: [kube-proxy, coredns]
    default: []
  remove_members:
    description: Addresses of etcd members that leave, or whose data is gone.
    type: list
    elements: str
    default: []
  etcd_endpoints:
    description: The URLs of an external etcd's voters. They are published, and the other settings stay as they are.
    type: list
    elements: str
    default: []
  absent_nodes:
    description: After a restore, the Nodes of hosts that have yet to join. They are marked as not Ready.
    type: list
    elements: str
    default: []
  invite:
    description: The roles of the hosts that are about to join.
    type: list
    elements: str
    choices: [server, agent]
    default: []
  token_seconds:
    description: How long the join token lasts.
    type: int
    default: 900
"""

EXAMPLES = r"""
- name: Make a token for workers
  slipway.k8s.kubeadm_cluster:
    node_name: cp1
    node_ip: 192.0.2.11
    invite: [agent]
  register: invitation
  no_log: true
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
secrets:
  description: The C(join) option of M(slipway.k8s.kubeadm_node).
  returned: with O(invite), except in check mode
  type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._kubeadm.cluster import tend


def main() -> None:
    spec = {
        "node_name": {"required": True},
        "node_ip": {"required": True},
        "cluster_config": {"type": "dict"},
        "proxy_config": {"type": "dict", "default": {}},
        "published": {"type": "dict", "default": {}},
        "their_addons": {"type": "list", "elements": "str", "choices": ["kube-proxy", "coredns"], "default": []},
        "remove_members": {"type": "list", "elements": "str", "default": []},
        "etcd_endpoints": {"type": "list", "elements": "str", "default": []},
        "absent_nodes": {"type": "list", "elements": "str", "default": []},
        "invite": {"type": "list", "elements": "str", "choices": ["server", "agent"], "default": []},
        "token_seconds": {"type": "int", "default": 900, "no_log": False},
    }
    run_module(tend, spec, timeout=300)


if __name__ == "__main__":
    main()
