"""Install or upgrade MetalLB, and wait until it works."""

from __future__ import annotations

DOCUMENTATION = r"""
module: metallb_install
short_description: Install or upgrade MetalLB, and wait until it works
description:
  - Waits for a node that can run the controller, applies the manifest server-side, and removes the workloads and
    webhooks that an earlier version or backend left behind.
  - Then waits for the definitions, for the rollouts and for an answer from the webhook, for 600 seconds by default.
  - A MetalLB that someone else installed is left as it is, unless O(adopt=true).
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._kube_api
  - slipway.k8s._waiting
options:
  manifest:
    description: The objects of one of MetalLB's own manifests, such as C(metallb-native.yaml).
    type: list
    elements: dict
    required: true
  image_registry:
    description: Takes the place of the registry in every image name. It may have a path.
    type: str
  ignore_exclude_label:
    description: Announce also from nodes with the label C(node.kubernetes.io/exclude-from-external-load-balancers).
    type: bool
    default: false
  tolerations:
    description: More tolerations, for all of MetalLB's pods.
    type: list
    elements: dict
    default: []
  keep_version:
    description: If another version than the manifest's runs, leave it as it is.
    type: bool
    default: false
  adopt:
    description: Take over a MetalLB that someone else installed from these manifests.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Install MetalLB from a mirror of its images
  slipway.k8s.metallb_install:
    manifest: "{{ lookup('ansible.builtin.file', 'metallb-native.yaml') | from_yaml_all | select | list }}"
    image_registry: registry.example.com/quay
"""

RETURN = r"""
version:
  description: The version that runs, or V(null) if someone else's MetalLB was left as it is.
  type: str
  returned: success
  sample: v0.16.0
changes:
  description: What was written, in order.
  type: list
  elements: str
  returned: always
"""

from ..module_utils._entry import run_module
from ..module_utils._kube import client
from ..module_utils._metallb.install import install


def main() -> None:
    run_module(
        install,
        {
            "manifest": {"type": "list", "elements": "dict", "required": True},
            "image_registry": {"type": "str"},
            "ignore_exclude_label": {"type": "bool", "default": False},
            "tolerations": {"type": "list", "elements": "dict", "default": []},
            "keep_version": {"type": "bool", "default": False},
            "adopt": {"type": "bool", "default": False},
            **client.ARGUMENT_SPEC,
        },
        timeout=600,
    )


if __name__ == "__main__":
    main()
