"""Removes what we installed. Each teardown acts only where the ledger says that the program is ours."""

from __future__ import annotations

from typing import Any

from ._bridge import teardown as bridge
from ._containerd import service as containerd
from ._crio import teardown as crio
from ._etcd import teardown as etcd
from ._host import cleanup, state
from ._host.converge import retire
from ._host.job import Job
from ._k3s import teardown as k3s
from ._kube import user_config
from ._kubeadm import teardown as kubeadm
from ._nfs import server as nfs
from ._node import firewall
from ._registry import server as registry
from ._vip import presence as vip

# What is left beside a service's own files. Nodes go before the runtimes that they need to remove their pods.
_TEARDOWNS = (
    bridge.teardown,
    user_config.teardown,
    etcd.teardown,
    k3s.teardown,
    kubeadm.teardown,
    vip.teardown,
    containerd.teardown,
    crio.teardown,
    registry.teardown,
    nfs.teardown,
    firewall.teardown,
)


def reset_host(params: dict[str, Any], job: Job) -> None:
    if params["services"] is not None:
        for name in params["services"]:
            retire(name, job)
        return
    for teardown in _TEARDOWNS:
        teardown(job)
    for name in state.names("owned"):
        retire(name, job)
    cleanup.remove_trees((str(state.ROOT), "/run/slipway"), job)
