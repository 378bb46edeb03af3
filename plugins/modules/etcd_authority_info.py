"""Read an external etcd's CA from one of its members."""

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_authority_info
short_description: Read an external etcd's CA from one of its members
description:
  - It returns the CA's key, so give the task C(no_log). The member need not be running.
author: The Slipway maintainers
extends_documentation_fragment:
  - slipway.k8s._attributes
options: {}
"""

EXAMPLES = r"""
- name: Read the CA
  slipway.k8s.etcd_authority_info:
  register: authority
  no_log: true
"""

RETURN = r"""
secrets:
  description: Under C(etcd_authority), the C(certificate) and the C(key) in PEM.
  returned: always
  type: dict
"""

from ..module_utils._entry import run_module
from ..module_utils._etcd.credentials import read_authority


def main() -> None:
    run_module(read_authority, {})


if __name__ == "__main__":
    main()
