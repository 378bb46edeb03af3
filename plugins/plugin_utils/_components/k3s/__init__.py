"""k3s as a distribution."""

from __future__ import annotations

from .distribution import K3s

__all__ = ["K3s"]
