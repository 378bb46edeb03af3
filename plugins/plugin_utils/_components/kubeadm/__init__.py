"""kubeadm as a distribution."""

from __future__ import annotations

from .distribution import Kubeadm

__all__ = ["Kubeadm"]
