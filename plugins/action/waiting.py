"""The action of every module that waits: meta/runtime.yml routes them here."""

from __future__ import annotations

from typing import Any

from ..plugin_utils._waiting import WaitingAction


class ActionModule(WaitingAction):
    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            return self.execute_waiting(self._task.action, self._task.args, task_vars or {})
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)
