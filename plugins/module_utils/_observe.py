"""Observes a host: the machine, our managed units, and whatever the fact requests ask."""

from __future__ import annotations

import signal
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import _lock, _record
from ._host import ledger, machine, staging
from ._host.errors import SlipwayError
from ._host.job import Job

if TYPE_CHECKING:
    from ._arguments import HostInfoArgs

    # Ansible follows this import too, and so sends the observers.
    from ._facts import Observed

# Each observer's module and function. A host compiles what it imports at every execution, so it imports only those
# that are asked.
OBSERVERS = {
    "addons": ("._addons.live", "observe"),
    "admin_certificate": ("._kube.admin_certificate", "observe"),
    "approvals": ("._kube.approver", "observe"),
    "built_in_network": ("._network.observe", "built_in"),
    "containerd": ("._containerd.observe", "observe"),
    "copies": ("._copies", "observe"),
    "crio": ("._crio.observe", "observe"),
    "endpoint": ("._host.net", "describe_api"),
    "endpoint_answers": ("._host.net", "api_answers"),
    "etcd": ("._etcd.observe", "observe"),
    "expired": ("._snapshot.pruning", "observe"),
    "failed_renewals": ("._renewal.unattended", "failures"),
    "foreign_etcd": ("._etcd.foreign", "observe"),
    "health": ("._kube.health", "observe"),
    "k3s": ("._k3s.observe", "observe"),
    "k3s_inherited": ("._k3s.adoption", "observe"),
    "fqdn": ("socket", "getfqdn"),
    "kubeadm": ("._kubeadm.observe", "observe"),
    "kubeadm_foreign_etcd": ("._kubeadm.external_etcd", "foreign_members"),
    "kubeadm_settings": ("._kubeadm.foreign_settings", "observe_settings"),
    "local_balancer": ("._balancer.observe", "observe"),
    "metallb": ("._metallb.observe", "observe"),
    "network": ("._network.observe", "charted"),
    "nfs": ("._nfs.server", "observe"),
    "node": ("._node.observe", "observe"),
    "paths": ("._host.managed_files", "observe"),
    "presence": ("._kube.presence", "observe"),
    "reboot": ("._host.reboots", "observe"),
    "registry": ("._registry.server", "observe"),
    "registry_trust": ("._registry.trust", "observe"),
    "renewed_hold": ("._lock", "renew"),
    "settings": ("._host.settings_files", "observe"),
    "snapshots": ("._snapshot.restoring", "observe"),
    "upload": ("._snapshot.offsite", "observe"),
    "vip": ("._vip.presence", "observe"),
    "other_kube_vips": ("._vip.others", "observe"),
    "user_kubeconfig": ("._kube.user_config", "observe"),
}


def _answer(name: str, request: Mapping[str, Any]) -> Any:
    module, function = OBSERVERS[name]
    return getattr(import_module(module, __package__), function)(**request)


def observe_host(params: HostInfoArgs, job: Job) -> None:
    if unknown := params["subjects"].keys() - OBSERVERS.keys():
        raise SlipwayError(f"There is no subject {min(unknown)}. Choose from {', '.join(OBSERVERS)}.")
    # The controller has given up by then, and must not leave one more process behind at every run.
    signal.alarm(params.get("deadline") or 0)
    # The lock is read first, so that a run which changes anything that is seen below has left its trace there.
    records: Observed = {"hold": _lock.observe(), "record": _record.observe()}
    observed: Observed = {
        **records,
        **machine.observe(),
        "services": {name: unit.facts() for name, unit in ledger.observe_units().items()},
        "staged": staging.staged(),
    }
    job.values["host"] = {**observed, **{name: _answer(name, request) for name, request in params["subjects"].items()}}
