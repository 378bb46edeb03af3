"""Waits with a deadline, and shows progress.

A module cannot print while it runs. So a long wait raises `StillWaiting`; the module returns, its action plugin prints
what it waits for and calls it again. Module logic must therefore be safe to enter again from the top.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, Optional

from .errors import DeadlineError

# Returns what is still awaited, as in "waiting for ...", or None once all is well. Raises if waiting is pointless.
Probe = Callable[[], Optional[str]]


class StillWaiting(Exception):
    """This is no failure: it hands a progress report to the controller."""


class Clock:
    """A clock keeps the time that one task may take, across all the calls of its module."""

    def __init__(
        self,
        timeout: float,
        *,
        waited: float = 0,
        report_after: float | None = None,
        memo: dict[str, Any] | None = None,
    ) -> None:
        self.timeout = timeout
        # What one call of a task tells the next. It is JSON, holds no secret, and ends with the task.
        self.memo = memo or {}
        now = time.monotonic()
        self._deadline = now + timeout - waited
        self._report_at = None if report_after is None else now + report_after

    @property
    def remaining(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def pause(self, awaited: str, seconds: float, detail: Callable[[], str] = str) -> None:
        """`detail` follows `awaited`, and is only worked out when somebody is to read it."""
        if not self.remaining:
            raise DeadlineError(f"Gave up after {self.timeout:.0f} s of waiting for {awaited}{detail()}.")
        if self._report_at is not None and time.monotonic() >= self._report_at:
            raise StillWaiting(awaited + detail())
        time.sleep(seconds)


def wait_for(probe: Probe, clock: Clock, *, interval: float = 1, detail: Callable[[], str] = str) -> None:
    while (awaited := probe()) is not None:
        clock.pause(awaited, interval, detail)
