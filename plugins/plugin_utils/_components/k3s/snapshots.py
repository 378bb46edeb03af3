"""k3s's part in snapshots and restores."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ....module_utils._host.errors import SlipwayError
from ....module_utils._k3s import database
from ....module_utils._k3s.config import release_version, setting
from ....module_utils._k3s.rules import DATASTORES, RESTORED_KEYS
from ....module_utils._snapshot.archive import DATABASE, About
from ... import _snapshots
from ..._cluster import Cluster, Restore
from ..._hosts import Host
from ..._problems import Problems
from ..._step import Step
from . import adoption, settings, steps, tokens
from .steps import member_of

_TO_SCHEDULE = {
    "sqlite": "Set cluster-init: true in k3s_server_config, which moves the data to etcd, or remove the schedule.",
    "external": "Remove the schedule, and back the datastore up with its own tools.",
}


def check(cluster: Cluster, problems: Problems) -> None:
    for host in cluster.servers:
        given, datastore = settings.given(cluster, host), settings.datastore(cluster, host)
        if given.get("etcd-s3") and not given.keys() & {"etcd-s3-bucket", "etcd-s3-config-secret"}:
            problems.warn("k3s_server_config has etcd-s3, but no etcd-s3-bucket, so every upload will fail.", host.name)
        elif "etcd-s3-bucket" in given and "etcd-s3" not in given:
            problems.warn("k3s_server_config has etcd-s3-bucket, but nothing goes there without etcd-s3.", host.name)
        if not (scheduled := settings.scheduled(cluster)):
            continue
        if datastore != "etcd":
            problems.error(
                f"slipway_snapshot_schedule is set, but k3s schedules no snapshots of {DATASTORES[datastore]}. "
                f"{_TO_SCHEDULE[datastore]}",
                host.name,
            )
        own = settings.in_inventory(cluster, host)
        for key in (key for key, value in scheduled.items() if own.get(key, value) != value):
            problems.error(f"{key} in k3s_server_config contradicts slipway_snapshot_schedule. Keep one.", host.name)


def taking(cluster: Cluster, server: Host, args: dict[str, Any]) -> Step | None:
    if member_of(server).get("datastore") == "external":
        return None
    own = {"program": steps.program_of(server), "endpoint": cluster.api_host_and_port}
    return Step("k3s_snapshot", {**args, **own}, [f"save a snapshot as {args['path']}"])


def _version_for_bare(cluster: Cluster) -> str:
    running = max((host.member.version for host in cluster.hosts.values() if host.member.version), default=None)
    try:
        return release_version(cluster.vars["k3s_version"] or str(running))
    except ValueError as error:
        raise SlipwayError("k3s's own snapshots do not name their release. Set k3s_version to it.") from error


def wrap(cluster: Cluster, path: Path, scratch: Path) -> tuple[About, dict[str, Path]] | None:
    if not (data := database.unwrapped(path, scratch)):
        return None
    ours = next((host.member.cluster for host in cluster.hosts.values() if host.member.cluster), "")
    published = database.identities(data)
    identity = ours if ours in published else min(published, default=ours)
    return About("k3s", _version_for_bare(cluster), identity, details={"datastore": "etcd"}), {DATABASE: data}


def forget(host: Host) -> None:
    if host.is_server and "k3s" in host.seen:
        host.seen["k3s"] = {**host.seen["k3s"], "member": None, "before_restore": member_of(host)}


def restore_steps(cluster: Cluster, host: Host, restore: Restore) -> list[Step]:
    if not host.is_server:
        return []
    survives = host is restore.survivor
    args = {"survivor": survives, "data_dir": setting(settings.given(cluster, host), "data-dir")}
    check = {**args, "state": "checked", "token": settings.token(cluster, "token")}
    first = [_snapshots.unpacking(restore), Step("k3s_restore", check, ["find the data's token"], wave="stage")]
    reason = f"{'copy' if survives else 'move'} k3s's data to {restore.aside}"
    aside = {**args, "state": "set_aside", "directory": restore.aside}
    return [
        *(step for step in first if host is restore.lead and step.reasons),
        Step("k3s_restore", aside, [reason], restarts=True, wave="set_aside"),
    ]


def _before(host: Host) -> dict[str, Any]:
    return dict(host.seen.get("k3s", {}).get("before_restore") or member_of(host))


def _refuse_other_datastore(cluster: Cluster, restore: Restore, problems: Problems) -> None:
    wanted, had = settings.datastore(cluster, restore.lead), _before(restore.lead).get("datastore")
    kept = restore.about.details["datastore"] if restore.about else had
    if "external" in (wanted, had):
        problems.error(
            "k3s keeps this cluster in an external datastore. Restore that with its own tools, and then run site.yml "
            "with the token of that time as k3s_token."
        )
    elif restore.survivor and had != "etcd":
        problems.error("has no etcd, so there is no quorum to regain. Run site.yml.", restore.lead.name)
    elif kept == "sqlite" and wanted != kept:
        problems.error(
            "The snapshot is of SQLite. Restore it with one server in the inventory and cluster-init: false in "
            "k3s_server_config. Afterwards site.yml can move the data to etcd, and add servers."
        )
    elif wanted != kept:
        problems.error("The data to restore is etcd's. Remove cluster-init: false from k3s_server_config.")


def refuse_restore(cluster: Cluster, restore: Restore, problems: Problems) -> None:
    _refuse_other_datastore(cluster, restore, problems)
    wanted, before = settings.complete(cluster, restore.lead), _before(restore.lead)
    details = restore.about.details if restore.about else {}
    had = details.get("settings") or before.get("fixed", {})
    for key in (key for key in RESTORED_KEYS if had.get(key) and had[key] != setting(wanted, key)):
        shown = ",".join(had[key]) if isinstance(had[key], list) else str(had[key]).lower()
        problems.error(f"The data to restore is of a cluster with {key} {shown}. Set that in k3s_server_config.")
    if restore.survivor and before and Path(before["data_dir"]) != Path(setting(wanted, "data-dir")):
        problems.error(f"has its data in {before['data_dir']}. Set data-dir to that.", restore.lead.name)
    for host in cluster.servers:
        if host.intent and (theirs := adoption.installation_of(host)):
            problems.error(f"runs under {theirs.unit}, which is not ours to stop. Remove that unit first.", host.name)
    if restore.about and (theirs_then := details.get("digests")):
        in_use = [_before(host).get("digests", {}) for host in cluster.hosts.values()]
        if any(
            not now.items() <= theirs_then.items()
            for now in (*in_use, tokens.in_inventory(cluster, restore.about.identity))
        ):
            problems.warn(
                "The snapshot brings back the tokens of its own time. If those had leaked, run rotate_token.yml "
                "straight afterwards."
            )
