"""Give a user of a server the cluster's admin context."""

from __future__ import annotations

DOCUMENTATION = r"""
module: user_kubeconfig
short_description: Add the cluster to a user's kubeconfig on a server
description:
  - Copies the credentials of O(kubeconfig) into the user's C(~/.kube/config), as the context O(name).
  - Their other contexts stay, and so does their current one. The file is read and written as the user, with mode 0600.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._kubectl
options:
  name:
    description: The name of the context and of its cluster.
    type: str
    required: true
  server:
    description: The URL of the API. By default, that of O(kubeconfig).
    type: str
  user:
    description: Whose kubeconfig. By default, the user who logged in.
    type: str
  state:
    description: V(absent) takes the context away, and the file too if it then holds nothing.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Let the login user run kubectl
  slipway.k8s.user_kubeconfig:
    name: home
    server: https://k8s.example.com:6443
    kubectl: [k3s, kubectl]
    kubeconfig: /etc/rancher/k3s/k3s.yaml
"""

RETURN = r"""
path:
  description: The user's kubeconfig.
  returned: success
  type: str
"""

from ..module_utils._entry import run_module
from ..module_utils._kube import kubectl
from ..module_utils._kube.user_config import ensure

ARGUMENT_SPEC = {
    **kubectl.ARGUMENT_SPEC,
    "name": {"type": "str", "required": True},
    "server": {"type": "str"},
    "user": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
}


def main() -> None:
    run_module(ensure, ARGUMENT_SPEC)


if __name__ == "__main__":
    main()
