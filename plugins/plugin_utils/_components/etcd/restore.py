"""etcd's part in a restore: one member gets the data, and the others join it as they would any day."""

from __future__ import annotations

from typing import Any

from ....module_utils._etcd.layout import client_url
from ... import _restoring, _snapshots
from ..._cluster import Cluster, ExternalEtcd, Restore
from ..._hosts import Host
from ..._problems import Problems, listed
from ..._step import Step
from ..._version import Version
from . import roster, settings
from .seen import GROUP, store_of, version_of
from .steps import artifact, name_of


def _settle_version(cluster: Cluster, restore: Restore, problems: Problems) -> None:
    """Only the minor version that wrote the data may rebuild it."""
    stacked = Version.parse(restore.lead.seen["kubeadm"].get("etcd_version", ""))
    installed = max(filter(None, map(version_of, cluster.in_group(GROUP))), default=None)
    theirs = Version.parse(restore.about.details["etcd_version"]) if restore.about else installed or stacked
    given = Version.parse(cluster.vars["etcd_version"] or "")
    if given and theirs and restore.about and given[:2] != theirs[:2]:
        problems.error(f"The snapshot is of etcd {theirs}, and etcd_version is {given}. Add -e etcd_version={theirs}")
    elif theirs and not cluster.vars["etcd_version"]:
        cluster.vars["etcd_version"] = str(installed if installed and installed[:2] == theirs[:2] else theirs)


def _refuse_one_in_use(cluster: Cluster, problems: Problems) -> None:
    """A rehearsal on empty servers must not take the data from under the cluster that still runs."""
    users = {host.name: each for host in cluster.in_group(GROUP) if (each := store_of(host).api_servers)}
    if users and not any(host.member.cluster for host in cluster.servers):
        addresses = listed(sorted({address for each in users.values() for address in each}))
        problems.error(
            f"its etcd is in use by API servers that the inventory lacks, at {addresses}. List them, or shut them down "
            "and wait 15 seconds. To rehearse a restore, list other hosts in the group etcd.",
            *users,
        )


def before_restore(cluster: Cluster, restore: Restore, problems: Problems) -> None:
    _settle_version(cluster, restore, problems)
    _refuse_one_in_use(cluster, problems)
    stores = {host: store_of(host) for host in cluster.in_group(GROUP)}
    members = [host for host, store in stores.items() if store.has_data]
    # A restore that was cut off may have given some hosts a new CA.
    if members and not any(map(_restoring.record_of, cluster.servers)):
        roster.is_one_etcd(cluster, members, problems)
    views = {host: store.view for host, store in stores.items() if store.has_data and store.view}
    known = {address for host, store in stores.items() for address in (store.address, host.reached_at, *host.node_ips)}
    _restoring.refuse_unlisted(views, known, problems)
    if (survivor := restore.survivor) and survivor in stores and not survivor.member.etcd:
        _restoring.refuse_survivor(cluster, survivor, views, problems)


def forget(host: Host) -> None:
    if not store_of(host).foreign and "etcd" in host.seen:
        host.seen["etcd"] = {**host.seen["etcd"], "has_data": False, "holds_kubernetes": False, "view": None}


def assign(cluster: Cluster, etcd: ExternalEtcd, restore: Restore, problems: Problems) -> None:
    hosts = cluster.in_group(GROUP)
    if not hosts or any(store_of(host).foreign for host in hosts):
        problems.error(
            "This cluster's etcd is external, and no host of the group etcd can take the data. List empty hosts "
            "there; if it is another tool's etcd, restore the archive's etcd.db with that tool."
        )
    else:
        etcd.lead = restore.survivor or max(hosts, key=lambda host: store_of(host).holds_authority)
        etcd.intents = {host.name: "found" if host is etcd.lead else "join" for host in hosts}
        etcd.endpoints = sorted(client_url(host.node_ip) for host in hosts)


def seeding(cluster: Cluster, host: Host, restore: Restore, *, name: str) -> dict[str, Any]:
    """The options for the member that starts first."""
    return {
        "source": "survivor" if restore.survivor else "snapshot",
        "name": name,
        "address": host.node_ip,
        "version": str(settings.wanted_version(cluster)),
        "architecture": host.architecture,
    }


def preparing(args: dict[str, Any]) -> list[Step]:
    step = Step("etcd_restore", {**args, "state": "prepared"}, ["prepare etcd's new data"], wave="stage")
    return [step] if args["source"] == "snapshot" else []


def steps(cluster: Cluster, etcd: ExternalEtcd, host: Host, restore: Restore) -> list[Step]:
    args = {
        "aside": restore.aside,
        "data_dir": store_of(host).data_dir or host.vars["etcd_data_dir"].rstrip("/"),
        "timeout": host.vars["slipway_timeout"],
    }
    early, artifacts = [], []
    if host is etcd.lead:
        args.update(seeding(cluster, host, restore, name=name_of(host)))
        early, artifacts = [_snapshots.unpacking(restore), *preparing(args)], [artifact(cluster, host)]
    reason = f"move etcd's data to {restore.aside}"
    args = {**args, "state": "exchanged"}
    return [*early, Step("etcd_restore", args, [reason], restarts=True, wave="set_aside", artifacts=artifacts)]
