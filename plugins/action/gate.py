"""Lets a server restart or join only if etcd, asked a moment ago, can bear it."""

from __future__ import annotations

from typing import Any

from ..module_utils._host.errors import SlipwayError
from ..plugin_utils import _run
from ..plugin_utils._action import ControllerAction, Result, warn
from ..plugin_utils._quorum import Verdict, may_join, may_restart


class ActionModule(ControllerAction):
    _VALID_ARGS = frozenset({"wave"})

    def perform(self, task_vars: dict[str, Any]) -> Result:
        name, wave = task_vars["inventory_hostname"], str(self._task.args["wave"])
        servers = _run.get("plan", "servers")
        intent, address = servers[name]
        intent = "keep" if wave == "handovers" else intent
        members = {server: _run.get("membership", server) for server in _run.witnesses(name, wave)}
        views = {servers[server][1]: member.etcd for server, member in members.items() if member and member.etcd}
        if not members or (wave == "handovers" and self._task.check_mode):
            verdict = Verdict()
        elif intent != "keep":
            newcomers = [ip for its_intent, ip in servers.values() if its_intent in ("join", "replace")]
            verdict = (
                may_join([ip for ip in newcomers if ip not in views or ip == address], views) if views else Verdict()
            )
        elif members[name] and not members[name].etcd:
            alone = not any(member and member.serving for server, member in members.items() if server != name)
            verdict = Verdict(warning="no other server answers, so the API stops for a moment." if alone else "")
        else:
            verdict = may_restart(address, views)
        refusal = verdict.refusal and f"{name} may not {'restart' if intent == 'keep' else 'join'}: {verdict.refusal}"
        # In check mode the repairs that come earlier in the plan have not really happened.
        if refusal and not self._task.check_mode:
            raise SlipwayError(refusal)
        warn(*filter(None, (refusal, verdict.warning and f"{name} restarts: {verdict.warning}")))
        return {}
