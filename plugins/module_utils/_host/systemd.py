"""Reads a unit's state from systemd, and starts, stops and enables units."""

import calendar
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .commands import run

UNIT_DIR = "/etc/systemd/system"

_PROPERTIES = (
    "LoadState,ActiveState,SubState,UnitFileState,MainPID,NRestarts,ExecMainStartTimestamp,"
    "ExecMainStartTimestampMonotonic,Job"
)


@dataclass(frozen=True)
class UnitStatus:
    exists: bool
    state: str
    substate: str
    enabled: bool
    pid: int
    restarts: int
    started_at: float
    # A start or a stop is queued.
    has_job: bool = False

    @property
    def active(self) -> bool:
        return self.state == "active"


def _started_at(shown: Mapping[str, str]) -> float:
    """The later of systemd's two accounts counts, so a stepped clock never makes a process older than its files."""
    since_boot = int(shown.get("ExecMainStartTimestampMonotonic") or 0) / 1e6
    if not since_boot:
        return 0
    by_calendar = calendar.timegm(time.strptime(shown["ExecMainStartTimestamp"], "%a %Y-%m-%d %H:%M:%S %Z"))
    return max(by_calendar, time.time() - time.monotonic() + since_boot)


def _status_in(block: str) -> UnitStatus:
    shown = dict(line.split("=", 1) for line in block.splitlines())
    return UnitStatus(
        exists=shown["LoadState"] != "not-found",
        state=shown["ActiveState"],
        substate=shown["SubState"],
        enabled=shown.get("UnitFileState") in ("enabled", "static", "generated"),
        pid=int(shown.get("MainPID") or 0),
        restarts=int(shown.get("NRestarts") or 0),
        started_at=_started_at(shown),
        has_job=bool(shown.get("Job")),
    )


def statuses(units: Sequence[str]) -> dict[str, UnitStatus]:
    """This asks systemd once for all of them."""
    shown = run(["systemctl", "show", f"--property={_PROPERTIES}", *units]).stdout if units else ""
    return {unit: _status_in(block) for unit, block in zip(units, shown.split("\n\n"))}


def status(unit: str) -> UnitStatus:
    return statuses([unit])[unit]


def running(units: Sequence[str]) -> list[str]:
    """Returns those of the units that have a process."""
    return [unit for unit, found in statuses(units).items() if found.pid]


def reload_units() -> None:
    run(["systemctl", "daemon-reload"])


def enable(unit: str, *, reload: bool = True) -> None:
    """Enabling a unit also reloads all units. With --root it only makes the links, and systemd is not told."""
    run(["systemctl", *([] if reload else ["--root=/"]), "enable", unit])


def disable(unit: str) -> None:
    if status(unit).exists:
        run(["systemctl", "disable", unit])


def stop(unit: str) -> None:
    """This also clears a failure and the count of restarts. A unit that does not exist is stopped already."""
    found = status(unit)
    if found.exists and (found.state != "inactive" or found.has_job or found.started_at):
        run(["systemctl", "stop", unit], timeout=300)
        run(["systemctl", "reset-failed", unit], check=False)


def start(unit: str) -> None:
    """This does not block, since a start that can never finish would never return."""
    run(["systemctl", "start", "--no-block", unit])


def restart(unit: str) -> None:
    """The old process is gone on return, so that no probe can take it for the new one."""
    stop(unit)
    start(unit)


def start_transient(unit: str, argv: Sequence[str], *, properties: Sequence[str] = ()) -> None:
    """A transient unit outlives our connection, and leaves its output in the journal."""
    stop(unit)
    options = [f"--property={item}" for item in properties]
    run(["systemd-run", "--no-block", "--quiet", f"--unit={unit}", *options, "--", *argv])


def journal(unit: str, *, since: float = 0, lines: int = 25) -> str:
    argv = ["journalctl", "--no-pager", "--quiet", "--output=cat", f"--unit={unit}", f"--lines={lines}"]
    return run([*argv, f"--since=@{since:.3f}"] if since else argv, check=False).stdout
