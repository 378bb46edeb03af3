"""Notes the roles that a playbook's plays list, if it runs for real and ends well. See ../role_coverage.py."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ansible import context
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "converged_roles"

    def __init__(self) -> None:
        super().__init__()
        self._listed: set[str] = set()
        self._ran: set[str] = set()

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._listed = {role.get_name() for role in play.roles if not role.from_include}

    def v2_runner_on_ok(self, result: Any) -> None:
        self._ran |= self._listed

    def v2_playbook_on_stats(self, stats: Any) -> None:
        if not (stats.failures or stats.dark or context.CLIARGS["check"]):
            with Path(os.environ["SLIPWAY_CONVERGED_ROLES"]).open("a") as notes:
                notes.writelines(f"{role}\n" for role in self._ran)
