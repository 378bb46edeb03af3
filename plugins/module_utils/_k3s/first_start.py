"""Runs the first start under the transient k3s-init unit, so that no reboot starts a node that has not joined."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

from .._host import files, systemd
from .._host.converge import converge
from .._host.errors import SlipwayError, last_lines
from .._host.formats import to_yaml
from .._host.job import Job
from .._host.redact import redact_text
from .._host.waits import wait_for
from .._host.wanted import HEADER
from . import health, layout, node, service
from .config import Config
from .diagnosis import remedy_for, shutdown_cause

if TYPE_CHECKING:
    from .service import ResolvedInit

UNIT = layout.FIRST_START_UNIT
_STARTED_AT = "k3s-init started at"
# A joining server exits when the one that it joins is briefly away.
_CRASHES_TOLERATED = 2
# Until systemd gets to a queued start, the unit shows as inactive.
_QUEUE_SECONDS = 10
_ENDED = ("failed", "inactive")


def write_settings(settings: Config) -> None:
    files.write_text(layout.FIRST_START, HEADER + to_yaml(settings), mode=0o600)


def remove_settings() -> None:
    Path(layout.FIRST_START).unlink(missing_ok=True)


def _launch(params: ResolvedInit) -> float:
    for unit in (*layout.UNITS.values(), UNIT):
        systemd.stop(unit)
    began = time.time()
    if systemd.status(UNIT).exists:
        # Pods of an earlier try keep the unit loaded, and systemd-run would refuse its name.
        systemd.start(UNIT)
    else:
        environment = f"EnvironmentFile=-{service.environment_path(params['role'])}"
        # k3s exits with status 0 when one of its components dies.
        properties = (*service.SERVICE_PROPERTIES, environment, "Restart=always", "RestartSec=2")
        systemd.start_transient(UNIT, [service.binary_path(params), params["role"]], properties=properties)
    return began


def begin(params: ResolvedInit, job: Job, *, settings: Config, stale: bool) -> None:
    """Writes the files and starts k3s, unless a start with these very files is under way."""
    if _STARTED_AT in job.clock.memo:
        return
    status = systemd.status(UNIT)
    changes = len(job.changes)
    if Path(service.unit_path(params["role"])).exists() and not job.check_mode:
        # Left by a member that lost its data.
        systemd.stop(layout.UNITS[params["role"]])
        systemd.disable(layout.UNITS[params["role"]])
    wanted = service.before_joining(params)
    converge(wanted, job)
    written = (Path(item.path) for item in wanted.items if item.restarts)
    outdated = (
        stale or len(job.changes) > changes or any(path.stat().st_mtime > status.started_at + 1 for path in written)
    )
    if status.active and not outdated:
        job.clock.memo[_STARTED_AT] = status.started_at - 1
    elif job.change(f"start {UNIT}"):
        write_settings(settings)
        job.clock.memo[_STARTED_AT] = _launch(params)


def _awaited(data_dir: str, since: float, ready: bool) -> str | None:
    status = systemd.status(UNIT)
    gone = status.state in _ENDED and time.time() - since > _QUEUE_SECONDS
    if gone or status.restarts > _CRASHES_TOLERATED:
        raise SlipwayError("It exits after it starts.")
    awaited = health.awaited(node.find(data_dir), since=since, ready=ready) if status.active else f"{UNIT} to start"
    if awaited and remedy_for(systemd.journal(UNIT, since=since, lines=200), final_only=True):
        raise SlipwayError("It cannot succeed as it is.")
    return awaited


def _give_up(data_dir: str) -> str:
    """Stops the unit, unless the others' quorum may already count on this server. Returns the unit's state."""
    if node.find(data_dir).datastore != "etcd" or "server" not in layout.read(layout.MEMBERSHIP):
        systemd.stop(UNIT)
        remove_settings()
        return f"{UNIT} is stopped"
    if systemd.status(UNIT).state in _ENDED:
        return f"{UNIT} has ended, and etcd counts on it"
    return f"{UNIT} is left running, since etcd counts on it"


def finish(job: Job, *, data_dir: str, ready: bool) -> None:
    """Waits until the node has joined."""
    since = job.clock.memo[_STARTED_AT]
    if since is None:
        return
    try:
        wait_for(lambda: _awaited(data_dir, since, ready), job.clock, interval=0.5)
    except SlipwayError as error:
        log = systemd.journal(UNIT, since=since, lines=2000)
        job.values["journal"] = redact_text(log)
        state = _give_up(data_dir)
        raise SlipwayError(
            f"The first start of k3s did not succeed. {error.what} {shutdown_cause(job.values['journal'])}".strip(),
            evidence=last_lines(job.values["journal"]),
            remedy=f"{remedy_for(log)} {state}; the next run tries again.".strip(),
        ) from error
    job.values["journal"] = redact_text(systemd.journal(UNIT, since=since, lines=2000))
    remove_settings()
    job.clock.memo[_STARTED_AT] = None
