"""Options of the modules that reach the API through either adapter."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubeconfig:
    description:
      - The kubeconfig, on the host that runs the task. By default E(KUBECONFIG), or else C(~/.kube/config).
    type: path
  context:
    description:
      - The context to use. By default the kubeconfig's current one.
    type: str
  kubectl:
    description:
      - Reach the API through this command, such as V([kubectl]) or V([k3s, kubectl]), and not through the
        C(kubernetes) Python package.
    type: list
    elements: str
requirements:
  - The C(kubernetes) Python package, unless O(kubectl) is set.
"""
