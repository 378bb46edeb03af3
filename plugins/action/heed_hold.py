"""For a run that takes no hold, since it deletes the keepers' files: fails if another run holds this keeper."""

from __future__ import annotations

from typing import Any

from ..module_utils._host.errors import SlipwayError
from ..plugin_utils import _hold, _lifeline
from ..plugin_utils._action import Action, Result, reaching_host, warn


class ActionModule(Action):
    _VALID_ARGS = frozenset({"keeper"})

    def perform(self, task_vars: dict[str, Any]) -> Result:
        try:
            with reaching_host():
                result = self._execute_module("slipway.k8s.cluster_hold", {"state": "read"}, task_vars=task_vars)
        except SlipwayError as error:
            result = {"failed": True, "msg": str(error)}
        if result.get("failed"):
            warn(f"The hold cannot be read on {self._task.args['keeper']}. {result.get('msg')}")
        elif theirs := _hold.standing([result["hold"]], _lifeline.has_ended):
            raise SlipwayError(_hold.refusal(theirs))
        return {}
