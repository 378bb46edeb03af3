"""What the whole machine's cores have done, since the controller and all hosts share them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple


class Ticks(NamedTuple):
    busy: int
    idle: int
    # A virtual machine's core had work, and its host ran something else.
    stolen: int

    @classmethod
    def now(cls) -> Ticks:
        user, nice, system, idle, iowait, irq, softirq, steal = map(int, Path("/proc/stat").read_text().split()[1:9])
        return cls(user + nice + system + irq + softirq, idle + iowait, steal)

    def since(self) -> Ticks:
        return Ticks(*(after - before for after, before in zip(Ticks.now(), self)))

    @property
    def busy_seconds(self) -> float:
        return self.busy / os.sysconf("SC_CLK_TCK")

    @property
    def stolen_percent(self) -> float:
        return 100 * self.stolen / max(sum(self), 1)
