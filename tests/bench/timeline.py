"""How much of a run went into waiting for programs, from what the nodes noted. Pure."""

from __future__ import annotations

import json
from collections.abc import Iterator


def _changes(timeline: str) -> Iterator[tuple[float, int, int]]:
    """Each moment at which the numbers of running and of pausing modules change, and by how much."""
    for execution in map(json.loads, timeline.splitlines()):
        yield from ((execution["began"], 1, 0), (execution["ended"], -1, 0))
        for began, ended in execution["pauses"]:
            yield from ((began, 0, 1), (ended, 0, -1))


def waiting_seconds(timeline: str) -> float:
    """Only the time in which some module paused and none was at work: a wait beside work costs the run nothing."""
    seconds = before = 0.0
    running = pausing = 0
    for moment, more_running, more_pausing in sorted(_changes(timeline)):
        if running and running == pausing:
            seconds += moment - before
        before, running, pausing = moment, running + more_running, pausing + more_pausing
    return seconds
