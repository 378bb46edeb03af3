"""Install, upgrade or remove a Helm release."""

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_release
short_description: Install, upgrade or remove a Helm release
description:
  - A release that is deployed with this chart and these values is left alone, and helm is not run.
  - The diff shows the chart and the values, with secrets masked. Values reach helm on its standard input.
  - Helm runs on if the connection is lost. A revision of ours that it never finished is forgotten and made again.
  - If O(kubectl) has a C(--server=) option, helm asks that server too.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._kubectl
  - slipway.k8s._waiting
options:
  name:
    description: Of the release.
    type: str
    required: true
  namespace:
    description: It is made if it is missing, and never deleted.
    type: str
    default: default
  content:
    description: The packaged chart, in base64, as M(ansible.builtin.slurp) returns it.
    type: str
  compare:
    description: What makes a chart the same one. Use V(content) for one that is edited without a new version.
    type: str
    choices: [version, content]
    default: version
  values:
    description: All the values that the release is to have, beside the chart's own.
    type: dict
    default: {}
  secret_values:
    description: Merged over O(values), and masked whatever their keys.
    type: dict
    default: {}
  take_over:
    description: Upgrade a release that someone else installed even if it loses values, or is of another chart.
    type: bool
    default: false
  wait:
    description: Whether helm waits until the objects are ready, and rolls back an upgrade that fails.
    type: bool
    default: true
  helm_timeout:
    description: Seconds for each of helm's own waits. O(timeout) must leave room for a rollback too.
    type: int
    default: 300
  helm:
    description: The program, of version 4.
    type: str
    default: helm
  state:
    description: Whether the release is to exist.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Read the chart
  ansible.builtin.slurp:
    src: /opt/charts/shop-1.2.0.tgz
  register: chart

- name: Have the shop
  slipway.k8s.helm_release:
    kubeconfig: /etc/kubernetes/admin.conf
    name: shop
    content: "{{ chart.content }}"
    values: {replicas: 2}
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._helm.release import ensure
from ..module_utils._kube.kubectl import ARGUMENT_SPEC


def main() -> None:
    spec = {
        **ARGUMENT_SPEC,
        "name": {"required": True},
        "namespace": {"default": "default"},
        "content": {},
        "compare": {"choices": ["version", "content"], "default": "version"},
        "values": {"type": "dict", "default": {}},
        "secret_values": {"type": "dict", "default": {}},
        "take_over": {"type": "bool", "default": False},
        "wait": {"type": "bool", "default": True},
        "helm_timeout": {"type": "int", "default": 300},
        "helm": {"default": "helm"},
        "state": {"choices": ["present", "absent"], "default": "present"},
    }
    run_module(ensure, spec, timeout=900, required_if=[("state", "present", ("content",))])


if __name__ == "__main__":
    main()
