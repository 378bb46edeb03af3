"""CRI-O as the runtime of kubeadm, or alone."""

from __future__ import annotations

from .component import Crio

__all__ = ["Crio"]
