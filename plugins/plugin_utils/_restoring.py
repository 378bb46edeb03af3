"""A restore that is under way, as every playbook must mind it. The lead keeps the record. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._component import ApiWave, Step
from ._problems import Problems
from ._spec import Cluster, EtcdView, Host


def record_of(host: Host) -> dict[str, Any]:
    """Its `source`, and whether the lead has been `serving` the restored data. Empty if there is none."""
    return dict(host.seen.get("snapshots", {}).get("restore") or {})


def notice(cluster: Cluster, problems: Problems) -> None:
    """Until the lead serves, the hosts show a state that only restore.yml can read rightly."""
    records = {host.name: record for host in cluster.servers if (record := record_of(host))}
    unfinished = [name for name, record in records.items() if not record["serving"]]
    if unfinished and not cluster.restore:
        problems.error("a restore was cut off before the API was back. Run restore.yml again.", *unfinished)
    cluster.follows_restore = bool(cluster.restore or records) and cluster.changes_members


def refuse_survivor(cluster: Cluster, survivor: Host, views: Mapping[str, EtcdView], problems: Problems) -> None:
    """`views` are those of the members that have their data, by host."""
    if any(record_of(host).get("source") == source_of(survivor) for host in cluster.servers):
        return
    if survivor.name not in views:
        problems.error("is slipway_restore_survivor, but has no data of etcd's. Name a member that has.", survivor.name)
    elif healthy := [name for name, view in views.items() if view.healthy]:
        problems.error(
            "its etcd has a quorum, so nothing needs restoring. site.yml lets lost members rejoin.", *healthy
        )
    elif others := [name for name in views if name != survivor.name]:
        problems.warn(f"has data too, which is set aside although it may be newer than {survivor.name}'s.", *others)


def source_of(survivor: Host) -> str:
    return f"the survivor {survivor.name}"


def noting(state: str, source: str = "", *, wave: str = "") -> Step:
    return Step("snapshot_restore", {"state": state, "source": source}, [f"note the restore as {state}"], wave=wave)


def api_steps(cluster: Cluster, wave: ApiWave) -> list[Step]:
    if wave == "network":
        return [noting("serving", cluster.restore.source)] if cluster.restore else []
    return [noting("ended")] if wave == "finish" and cluster.follows_restore else []
