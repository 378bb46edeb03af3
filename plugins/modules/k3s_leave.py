"""Take a running k3s server out of etcd."""

from __future__ import annotations

DOCUMENTATION = r"""
module: k3s_leave
short_description: Take a running k3s server out of etcd
description:
  - Deletes the server's own Node, on which k3s removes its member, and stops k3s before it can start again and rejoin.
  - The host keeps its data. M(slipway.k8s.host_reset) removes that.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._kubectl
  - slipway.k8s._waiting
options:
  server:
    description: The URL of a server that stays.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Leave the cluster
  slipway.k8s.k3s_leave:
    kubectl: [k3s, kubectl]
    kubeconfig: /etc/rancher/k3s/k3s.yaml
    server: https://192.0.2.1:6443
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._k3s.leaving import leave
from ..module_utils._kube.kubectl import ARGUMENT_SPEC


def main() -> None:
    run_module(leave, {**ARGUMENT_SPEC, "server": {"required": True}}, timeout=300)


if __name__ == "__main__":
    main()
