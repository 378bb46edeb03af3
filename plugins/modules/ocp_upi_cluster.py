"""Bring a launched OpenShift cluster to a stage of its installation."""

from __future__ import annotations

DOCUMENTATION = r"""
module: ocp_upi_cluster
short_description: Bring a launched OpenShift cluster to a stage of its installation
description:
  - Waits until the cluster shows that it has reached the stage, and does what that takes.
  - Meanwhile it approves the kubelet certificate requests that match the cluster's own instances. It leaves all
    others, and says why.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._ocp_upi
  - slipway.k8s._ocp_upi.step
  - slipway.k8s._waiting
requirements: [cryptography, kubernetes]
options:
  stage:
    description:
      - With V(bootstrap), the masters have taken over, and etcd has dropped the bootstrap machine.
      - With V(nodes), every machine is a Ready node. A changed number of workers is given to the machine sets.
      - With V(ingress), the routers have their number of replicas, and C(*.apps) points to them.
      - With V(install), the installation is complete.
    type: str
    choices: [bootstrap, nodes, ingress, install]
    required: true
  timeout:
    default: 3600
"""

EXAMPLES = r"""
- name: Approve the renewed certificates of nodes that come from stacks
  slipway.k8s.ocp_upi_cluster:
    stage: nodes
"""

RETURN = r"""
api_url:
  description: The address of the API.
  returned: always
  type: str
console_url:
  description: The address of the web console.
  returned: always
  type: str
kubeconfig:
  description: The path of the administrator's kubeconfig.
  returned: always
  type: str
kubeadmin_password_file:
  description: The path of the file that holds the password of C(kubeadmin).
  returned: always
  type: str
pending_requests:
  description: The certificate requests that were not approved, each with the reason.
  returned: always
  type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._openshift import settings, stages


def main() -> None:
    spec = {**settings.ARGUMENT_SPEC, "stage": {"type": "str", "choices": list(stages.STAGES), "required": True}}
    run_module(stages.run, spec, timeout=3600)


if __name__ == "__main__":
    main()
