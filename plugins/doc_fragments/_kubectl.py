"""Options of the modules that reach the API through the host's kubectl."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  kubectl:
    description:
      - The command that runs kubectl on the host, such as V([k3s, kubectl]).
    type: list
    elements: str
    default: [kubectl]
  kubeconfig:
    description:
      - The kubeconfig on the host. By default, kubectl's own.
    type: path
"""
