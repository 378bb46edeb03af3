"""The figures, and their table. Pure."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass

FLOOR, FIRST, UNCHANGED, ADDING = "Floor", "First run", "Unchanged run", "Adding one worker"
_COLUMNS = (
    *("Hosts", "Settings", "Run", "Wall, s", "Waits, s", "Floors"),
    *("CPU, s", "All CPU, s", "Memory, MiB", "Executions", "Stolen, %"),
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
    # Of the whole machine.
    busy_seconds: float
    stolen_percent: float


def median(costs: Sequence[Cost]) -> Cost:
    """Of each figure by itself."""
    return Cost(*map(statistics.median, zip(*map(astuple, costs))))


@dataclass(frozen=True)
class Row:
    """The runs of one of the features' playbooks."""

    # The row that it is compared with, if any.
    against: str
    costs: list[Cost]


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
            times = (cost.seconds, cost.waiting_seconds, each.floors(run), cost.cpu_seconds, cost.busy_seconds)
            counts = (cost.memory_mib, cost.executions, cost.stolen_percent)
            yield (str(each.hosts), each.settings, run, *(f"{n:.1f}" for n in times), *(f"{n:.0f}" for n in counts))


def _feature_rows(rows: Mapping[str, Row]) -> Iterator[Sequence[str]]:
    for name, row in rows.items():
        cost, times = median(row.costs), [each.seconds for each in row.costs]
        figures = (f"{cost.seconds:.1f}", f"{min(times):.1f} to {max(times):.1f}", f"{cost.cpu_seconds:.1f}")
        is_compared = row.against not in ("", name)
        ratio = (
            (row.against, f"{cost.seconds / median(rows[row.against].costs).seconds:.2f}") if is_compared else ("", "")
        )
        yield (name, *figures, *(f"{n:.0f}" for n in (cost.memory_mib, cost.executions, cost.stolen_percent)), *ratio)


def _markdown(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *rows))


def table(rounds: Sequence[Round]) -> str:
    return _markdown(_COLUMNS, _rows(rounds))


def features_table(rows: Mapping[str, Row]) -> str:
    columns = ("Run", "Wall, s", "Range, s", "CPU, s", "Memory, MiB", "Executions", "Stolen, %", "Against", "Times")
    return _markdown(columns, _feature_rows(rows))
