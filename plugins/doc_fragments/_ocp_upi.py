"""Options of the OpenShift modules."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements: [boto3]
notes:
  - An AWS option that is not given is taken from the variable C(ocp_upi_OPTION), and else found as boto3 finds it,
    in the environment, AWS's configuration files or the instance's role. AWX's AWS credential works as it is.
options:
  region:
    description: The AWS region. E(AWS_REGION) is read as well as E(AWS_DEFAULT_REGION).
    type: str
    aliases: [aws_region]
  profile:
    description: A profile in AWS's configuration files.
    type: str
    aliases: [aws_profile]
  access_key:
    description: An access key id.
    type: str
    aliases: [aws_access_key_id]
  secret_key:
    description: The secret of O(access_key).
    type: str
    aliases: [aws_secret_access_key]
  session_token:
    description: The token that goes with a temporary access key.
    type: str
    aliases: [aws_session_token]
  endpoint_url:
    description: One address for all AWS services.
    type: str
    aliases: [aws_endpoint_url]
  ca_bundle:
    description: The authorities to trust for AWS's endpoints.
    type: path
    aliases: [aws_ca_bundle]
"""

    STEP = r"""
notes:
  - This is a step of the C(slipway.k8s.ocp_upi) role. Also in a task of your own it takes that role's variables, and
    must run on the controller.
options:
  cluster:
    description: Set by the action plugin from the role's variables. Leave it unset.
    type: dict
  installer:
    description: Set by the action plugin from the role's variables. Leave it unset.
    type: path
"""
