"""Prints the table of status.yml, and returns it as data."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import _awx, _run, _status
from ..plugin_utils._action import ControllerAction, Result, say


class ActionModule(ControllerAction):
    _VALID_ARGS: frozenset[str] = frozenset()

    def perform(self, task_vars: dict[str, Any]) -> Result:
        status: Result = _run.get("status")
        say(_status.table(status))
        return {**status, **_awx.artifacts(status=status)}
