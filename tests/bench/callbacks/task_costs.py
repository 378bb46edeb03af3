"""Ends a run's output with what each task has cost, summed by its name."""

from __future__ import annotations

import time
from collections import Counter
from typing import Any

from ansible.plugins.callback import CallbackBase

from tests.bench.processor import Ticks


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "task_costs"

    def __init__(self) -> None:
        super().__init__()
        self._wall: Counter[str] = Counter()
        self._busy: Counter[str] = Counter()
        self._current = ("Loading", time.monotonic(), Ticks.now())

    def _begin(self, name: str) -> None:
        ended, began, ticks = self._current
        self._wall[ended] += round(1000 * (time.monotonic() - began))
        self._busy[ended] += round(1000 * ticks.since().busy_seconds)
        self._current = (name, time.monotonic(), Ticks.now())

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._begin("Loading")

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        only_leads = task.action.endswith(("include_tasks", "include_role", "note_failures"))
        self._begin("Including tasks, and closing batches" if only_leads else task.name)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._begin("")
        for name, wall in self._wall.most_common():
            self._display.display(f"COST {wall / 1000:7.1f} s, all CPU {self._busy[name] / 1000:7.1f} s: {name}")
