"""Renew a kubeadm control plane's certificates."""

from __future__ import annotations

DOCUMENTATION = r"""
module: kubeadm_certificates
short_description: Renew a kubeadm control plane's certificates
description:
  - Renews the certificates and kubeconfigs that are due, a stacked etcd's included. It restarts the static pods that
    run with an earlier one, and waits until the API server and etcd are healthy and serve the new ones.
  - Where root or the login user has a copy of C(admin.conf) as C(~/.kube/config), that gets the new credentials.
  - It does not ask whether etcd can spare this member. C(renew_certs.yml) does, and takes one server at a time.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
  - slipway.k8s._renewal
  - slipway.k8s._waiting
options:
  node_ip:
    description: This control plane's address.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Renew what expires within two months
  slipway.k8s.kubeadm_certificates:
    node_ip: 192.0.2.11
    days: 60
  throttle: 1
"""

RETURN = r"""
changes:
  description: What was changed, or would be.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._entry import run_module
from ..module_utils._host.certificates import RENEWAL_SPEC
from ..module_utils._kubeadm.renewal import renew


def main() -> None:
    run_module(renew, {**RENEWAL_SPEC, "node_ip": {"required": True}}, timeout=300)


if __name__ == "__main__":
    main()
