"""Take one k3s node through a rotation of the cluster's tokens."""

from __future__ import annotations

DOCUMENTATION = r"""
module: k3s_token
short_description: Replace a k3s cluster's tokens
description:
  - One host's part in C(rotate_token.yml), which also keeps the order and etcd's quorum.
  - It needs a k3s that has C(k3s token rotate), and makes the same request, so that no token is on a command line.
  - A server keeps the replaced tokens, for root alone, since k3s's own earlier snapshots need them.
notes:
  - In a task of your own, set C(no_log=true).
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  state:
    description: The step. They come in this order.
    type: str
    required: true
    choices:
      rotated: On one server. The datastore takes the new tokens, or those of a rotation that was cut off.
      stored: On all servers, at once. Their configuration takes the tokens, and nothing restarts.
      loaded: On one server after another, and then on the agents. k3s restarts, if it has yet to.
  token:
    description: The servers' new token. For V(rotated), one is made by default.
    type: str
  agent_token:
    description:
      - The agents' new token. An agent needs it for V(loaded).
      - For V(rotated), one is made by default, unless the agents have shared the servers'.
    type: str
  wait_for:
    description: What the Node must be after its restart. Without a CNI it can only be V(registered).
    type: str
    choices: [ready, registered]
    default: ready
"""

EXAMPLES = r"""
- name: Replace the tokens of a cluster with one host
  slipway.k8s.k3s_token:
    state: "{{ item }}"
  loop: [rotated, loaded]
  no_log: true
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
secrets:
  description: The new tokens, as M(slipway.k8s.k3s_token_info) returns them.
  returned: for V(rotated), outside check mode
  type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._k3s.rotation import ensure

ARGUMENT_SPEC = {
    "state": {"choices": ["rotated", "stored", "loaded"], "required": True},
    "token": {"type": "str", "no_log": False},
    "agent_token": {"type": "str", "no_log": False},
    "wait_for": {"choices": ["ready", "registered"], "default": "ready"},
}


def main() -> None:
    # Ansible would mask a no_log option's value in the tokens that are returned.
    run_module(ensure, ARGUMENT_SPEC, timeout=300)


if __name__ == "__main__":
    main()
