"""The figures, and their table. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

FLOOR, FIRST, UNCHANGED, ADDING = "Floor", "First run", "Unchanged run", "Adding one worker"
_COLUMNS = (
    *("Hosts", "Settings", "Run", "Wall, s", "Waits, s", "Floors"),
    *("CPU, s", "CPU per host, ms", "Memory, MiB", "Executions"),
)


@dataclass(frozen=True)
class Cost:
    seconds: float
    # Of those, the ones spent waiting for programs.
    waiting_seconds: float
    # The controller's.
    cpu_seconds: float
    memory_mib: float
    executions: int


@dataclass(frozen=True)
class Round:
    """All runs on one set of hosts, with one set of settings."""

    hosts: int
    settings: str
    costs: dict[str, Cost]

    def floors(self, run: str) -> float:
        """A run's wall time in multiples of the floor's. Only first runs leave their waits out."""
        cost = self.costs[run]
        return (cost.seconds - cost.waiting_seconds * run.startswith(FIRST)) / self.costs[FLOOR].seconds


def _rows(rounds: Sequence[Round]) -> Iterator[Sequence[str]]:
    for each in rounds:
        for run, cost in each.costs.items():
            times = (cost.seconds, cost.waiting_seconds, each.floors(run), cost.cpu_seconds)
            counts = (1000 * cost.cpu_seconds / each.hosts, cost.memory_mib, cost.executions)
            yield (str(each.hosts), each.settings, run, *(f"{n:.1f}" for n in times), *(f"{n:.0f}" for n in counts))


def table(rounds: Sequence[Round]) -> str:
    """In Markdown."""
    rows = [_COLUMNS, ["---"] * len(_COLUMNS), *_rows(rounds)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
