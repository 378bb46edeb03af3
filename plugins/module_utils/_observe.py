"""Observe, on the host: the machine, our services, and whatever each program is asked."""

from __future__ import annotations

import socket
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from . import _hold
from ._containerd import observe as containerd
from ._crio import observe as crio
from ._etcd import observe as etcd
from ._host import ledger, machine, net, staging
from ._host.errors import SlipwayError
from ._host.job import Job
from ._k3s import adoption
from ._k3s import observe as k3s
from ._kube import user_config
from ._kubeadm import observe as kubeadm
from ._kubeadm import their_settings
from ._metallb import observe as metallb
from ._nfs import server as nfs
from ._node import observe as node
from ._registry import server as registry
from ._registry import trust as registry_trust
from ._vip import others
from ._vip import presence as vip

_SUBJECTS: dict[str, Callable[..., Any]] = {
    "containerd": containerd.observe,
    "crio": crio.observe,
    "endpoint_answers": net.api_answers,
    "etcd": etcd.observe,
    "k3s": k3s.observe,
    "k3s_inherited": adoption.observe,
    "fqdn": socket.getfqdn,
    "kubeadm": kubeadm.observe,
    "kubeadm_settings": their_settings.observe_settings,
    "metallb": metallb.observe,
    "nfs": nfs.observe,
    "node": node.observe,
    "registry": registry.observe,
    "registry_trust": registry_trust.observe,
    "renewed_hold": _hold.renew,
    "vip": vip.observe,
    "other_kube_vips": others.observe,
    "user_kubeconfig": user_config.observe,
}


def observe_host(params: dict[str, Any], job: Job) -> None:
    if unknown := params["subjects"].keys() - _SUBJECTS.keys():
        raise SlipwayError(f"There is no subject {min(unknown)}. Choose from {', '.join(_SUBJECTS)}.")
    job.values["host"] = {
        # First, so that a run which changes anything that is seen below has left its trace here.
        "hold": _hold.observe(),
        **machine.observe(),
        "services": {name: asdict(survey) for name, survey in ledger.survey_all().items()},
        "staged": staging.staged(),
        **{name: _SUBJECTS[name](**question) for name, question in params["subjects"].items()},
    }
