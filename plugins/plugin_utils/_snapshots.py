"""Snapshots in a plan: their variables, the step that takes one, and those that the servers have. Pure."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..module_utils._snapshot import store
from ._cluster import Cluster, Restore
from ._hosts import Host
from ._options import PLAIN_PATH, PLAIN_PATH_RULE, BadValue, normalise
from ._problems import Problems
from ._step import Step, Upload
from ._version import Version

VARIABLES = (
    "slipway_snapshot_dir",
    "slipway_snapshot_dest",
    "slipway_snapshot_keep",
    "slipway_snapshot_schedule",
    "slipway_restore_from",
    "slipway_restore_survivor",
)
_SCHEDULE = {"type": "dict", "options": {"every": {"required": True}, "keep": {"type": "int"}}}
_WORDS = {"hourly": "1h", "daily": "1d"}
_MINUTES = {"m": 1, "h": 60, "d": 24 * 60}


class Schedule(NamedTuple):
    """An interval that divides an hour or a day, since neither cron nor systemd's calendar can count across them."""

    minutes: int
    keep: int

    @property
    def cron(self) -> str:
        hours = self.minutes // 60
        return "0 0 * * *" if hours == 24 else f"0 */{hours} * * *" if hours else f"*/{self.minutes} * * * *"

    @property
    def calendar(self) -> str:
        hours = self.minutes // 60
        return "daily" if hours == 24 else f"0/{hours}:00" if hours else f"*:0/{self.minutes}"


def _parse_schedule(variables: Mapping[str, Any]) -> Schedule | None:
    given = variables["slipway_snapshot_schedule"]
    if given in (None, False, {}) or str(given).strip().lower() in ("false", "no", "off", "none", "never"):
        return None
    is_mapping = isinstance(given, Mapping) or re.search("[:=]", str(given))
    fields = normalise(given if is_mapping else {"every": str(given)}, _SCHEDULE)
    every = fields["every"].lower()
    parts = re.fullmatch(r"(?:every +)?(\d{1,4}) *(m|h|d)(?:in(?:ute)?s?|ours?|ays?)?", _WORDS.get(every, every))
    minutes = int(parts[1]) * _MINUTES[parts[2]] if parts else 0
    if not minutes or (60 % minutes and (minutes % 60 or _MINUTES["d"] % minutes)):
        raise BadValue(f"has the interval {every[:40]!r}. Give one that divides an hour or a day, such as 30m or 6h.")
    keep = variables["slipway_snapshot_keep"] if fields["keep"] is None else fields["keep"]
    if fields["keep"] is not None and keep < 1:
        raise BadValue("must keep at least 1 snapshot.")
    return Schedule(minutes, keep)


def schedule_of(cluster: Cluster) -> Schedule | None:
    """One that cannot be read is refused by `check`."""
    try:
        return _parse_schedule(cluster.vars)
    except BadValue:
        return None


def check(cluster: Cluster, problems: Problems) -> None:
    try:
        _parse_schedule(cluster.vars)
    except BadValue as error:
        problems.error(f"slipway_snapshot_schedule {error}")
    if cluster.vars["slipway_snapshot_keep"] < 1:
        problems.error("slipway_snapshot_keep must be at least 1.")
    if not PLAIN_PATH.fullmatch(cluster.vars["slipway_snapshot_dir"]):
        problems.error(f"slipway_snapshot_dir {PLAIN_PATH_RULE}")


def directory_of(cluster: Cluster) -> str:
    return str(cluster.vars["slipway_snapshot_dir"]).rstrip("/")


def questions(cluster: Cluster) -> dict[str, Any]:
    """For each server."""
    return {"snapshots": {"directory": directory_of(cluster), "cluster_name": cluster.name}}


def path_for(cluster: Cluster, kind: str) -> str:
    """Where `taking` puts it."""
    return f"{directory_of(cluster)}/{store.name_of(cluster.name, cluster.stamp, kind)}"


def taking(cluster: Cluster, server: Host, kind: str) -> Step | None:
    """It runs on `server`, whose API must answer. None where the datastore is not ours to save."""
    from ._components import distribution_of

    args = {
        "path": path_for(cluster, kind),
        "keep": cluster.vars["slipway_snapshot_keep"],
        "cluster_name": cluster.name,
        "timeout": server.vars["slipway_timeout"],
    }
    return distribution_of(cluster).snapshot_step(cluster, server, args)


def restore_command(cluster: Cluster, source: str, version: Version | None = None) -> str:
    """`version` is the snapshot's, where the inventory names another."""
    back = f" -e {cluster.distribution}_version={version}" if version else ""
    # Ansible splits -e at spaces, unless it is JSON.
    given = json.dumps({"slipway_restore_from": source}) if " " in source else f"slipway_restore_from={source}"
    options = f"-e {shlex.quote(given)}{back} -e slipway_confirm={cluster.name}"
    return f"ansible-playbook -i INVENTORY slipway.k8s.restore {options}"


class Found(NamedTuple):
    host: Host
    path: str
    # In seconds.
    age: float


def newest(cluster: Cluster, kind: str = "") -> Found | None:
    """Of the archives on the servers that were observed."""
    found = (
        Found(host, each["path"], each["age"])
        for host in cluster.servers
        for each in host.seen.get("snapshots", {}).get("newest", ())
        if kind in ("", each["kind"])
    )
    return min(found, key=lambda each: each.age, default=None)


def unpacking(restore: Restore) -> Step:
    """Sends the archive to the host, which verifies it and unpacks it in `store.UNPACKED`. Nothing, for a survivor."""
    args = {"state": "unpacked", "src": restore.path and Upload(restore.path)}
    return Step("snapshot_restore", args, ["unpack the snapshot"] if restore.path else [], wave="stage")
