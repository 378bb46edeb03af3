"""The floating address of the API, and its two providers."""

from __future__ import annotations

from .keepalived import Keepalived
from .kube_vip import KubeVip

__all__ = ["Keepalived", "KubeVip"]
