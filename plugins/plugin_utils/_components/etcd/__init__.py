"""An external etcd for kubeadm."""

from __future__ import annotations

from .component import Etcd

__all__ = ["Etcd"]
