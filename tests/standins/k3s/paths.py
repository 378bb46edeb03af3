"""Places that even the quickest commands need."""

from pathlib import Path

PROGRAMS = Path("/opt/lab/bin")
ADMIN_KUBECONFIG = Path("/etc/rancher/k3s/k3s.yaml")
