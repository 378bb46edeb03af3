"""Install a certificate of an external etcd's CA."""

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_credentials
short_description: Install a certificate of an external etcd's CA
description:
  - Gives a member or an API server its certificate and key. Both take them up without a restart.
  - Where etcd runs, it verifies that the member serves the new certificate, or that etcd accepts the API server's.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._waiting
options:
  holder:
    description: Whose they are.
    type: str
    choices: [member, api_server]
    required: true
  addresses:
    description: Where to verify them. For a member its own address, and for an API server those of the members.
    type: list
    elements: str
    default: []
  credentials:
    description: All in PEM.
    type: dict
    required: true
    suboptions:
      ca:
        description: The CA's certificate.
        type: str
        required: true
      ca_key:
        description: The CA's key, which only members keep.
        type: str
      certificate:
        description: The holder's certificate.
        type: str
        required: true
      key:
        description: Its key.
        type: str
        required: true
"""

EXAMPLES = r"""
- name: Let the API server into etcd
  slipway.k8s.etcd_credentials:
    holder: api_server
    addresses: [192.0.2.51]
    credentials:
      ca: "{{ lookup('file', 'ca.crt') }}"
      certificate: "{{ lookup('file', 'client.crt') }}"
      key: "{{ lookup('file', 'client.key') }}"
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._etcd.credentials import install


def main() -> None:
    credentials = {
        "ca": {"required": True},
        "ca_key": {"no_log": True},
        "certificate": {"required": True},
        "key": {"required": True, "no_log": True},
    }
    spec = {
        "holder": {"choices": ["member", "api_server"], "required": True},
        "addresses": {"type": "list", "elements": "str", "default": []},
        "credentials": {"type": "dict", "required": True, "options": credentials},
    }
    run_module(install, spec, timeout=60)


if __name__ == "__main__":
    main()
