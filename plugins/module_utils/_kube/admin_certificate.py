"""Observes the public part of the admin's kubeconfig, by which the controller knows whether its copy will do."""

from __future__ import annotations

import re

from .._host import files

# The CA's certificate and the admin's, by their keys in that file.
AdminCertificateFacts = dict[str, str]


def observe(*, kubeconfig: str) -> AdminCertificateFacts:
    pattern = r"^ *(certificate-authority-data|client-certificate-data): ([A-Za-z0-9+/=]+)$"
    return dict(re.findall(pattern, files.read_lossy(kubeconfig) or "", re.MULTILINE))
