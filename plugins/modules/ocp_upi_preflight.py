"""Check an OpenShift cluster's settings and AWS account."""

from __future__ import annotations

DOCUMENTATION = r"""
module: ocp_upi_preflight
short_description: Check an OpenShift cluster's settings and AWS account
description:
  - Reports every problem with the variables, the VPC, the subnets, the hosted zones, the instance types, the image
    and the cluster's name at once. It changes nothing in AWS.
  - Refuses stacks whose state is missing, and a changed setting that a launched cluster cannot follow.
  - Then downloads and verifies the installer and C(oc).
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._ocp_upi
  - slipway.k8s._ocp_upi.step
  - slipway.k8s._waiting
options:
  timeout:
    default: 3600
"""

EXAMPLES = r"""
- name: Check the settings and the AWS account
  slipway.k8s.ocp_upi_preflight:
"""

RETURN = r"""
cluster:
  description: The settings as they were understood, without secrets.
  returned: success
  type: dict
infra_id:
  description: The cluster's infrastructure id, or empty if it has none yet.
  returned: success
  type: str
launched:
  description: Whether any of its machines has been started.
  returned: success
  type: bool
stacks:
  description: The status of each stack that exists.
  returned: success
  type: dict
network_parameters:
  description: The parameters of the network stack, if there is to be one.
  returned: success
  type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._openshift import preflight, settings


def main() -> None:
    run_module(preflight.run, settings.ARGUMENT_SPEC, timeout=3600)


if __name__ == "__main__":
    main()
