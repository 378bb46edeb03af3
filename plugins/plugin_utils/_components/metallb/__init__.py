"""MetalLB, for Services of type LoadBalancer."""

from __future__ import annotations

from .component import MetalLB

__all__ = ["MetalLB"]
