"""What one run of a playbook costs."""

from __future__ import annotations

import re
import resource
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from tests.lab.lab import Lab
from tests.lab.machine import LabError, say
from tests.lab.playbook import Run, run_playbook

from .processor import Ticks
from .report import Cost
from .timeline import waiting_seconds

_SAMPLE_SECONDS = 0.5
_TIMEOUT_SECONDS = 3600


def timeline_of(lab: Lab) -> Path:
    return lab.directory / "timeline"


class _PeakMemory:
    """Of Ansible and all its children together. Pages that they share count once."""

    def __init__(self) -> None:
        self.mib = 0.0
        self._due = time.monotonic() + _SAMPLE_SECONDS

    def sample(self, pid: int) -> None:
        if time.monotonic() < self._due:
            return
        kib = 0
        # The run has a PID namespace, and so a /proc, of its own.
        with suppress(OSError):
            for process in Path(f"/proc/{pid}/root/proc").glob("[0-9]*"):
                with suppress(OSError):
                    kib += sum(map(int, re.findall(r"\nPss: +(\d+)", (process / "smaps_rollup").read_text())))
        self.mib, self._due = max(self.mib, kib / 1024), time.monotonic() + _SAMPLE_SECONDS


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(lab: Lab, playbook: str | Path, *arguments: str, **options: Any) -> tuple[Run, Cost]:
    timeline_of(lab).write_text("")
    memory, cpu_before, ticks = _PeakMemory(), _children_cpu_seconds(), Ticks.now()
    run = run_playbook(lab, playbook, *arguments, watch=memory.sample, timeout=_TIMEOUT_SECONDS, **options)
    ticks = ticks.since()
    return run, Cost(
        run.seconds,
        waiting_seconds(timeline_of(lab).read_text()),
        _children_cpu_seconds() - cpu_before,
        memory.mib,
        sum(counts.total() for counts in run.executions.values()),
        ticks.busy_seconds,
        ticks.stolen_percent,
    )


def cost_of(
    lab: Lab, name: str, playbook: str | Path, *arguments: str, changes: bool | None = None, **options: Any
) -> Cost:
    """With `changes`, a run that did not do what its name says is an error, and no figure."""
    run, cost = measure(lab, playbook, *arguments, **options)
    if changes is not None and bool(run.changed) != changes:
        raise LabError(f"{name}: {run.changed} tasks changed something")
    say(f"{name}: {cost.seconds:.1f} s, with {cost.stolen_percent:.0f}% stolen")
    return cost
