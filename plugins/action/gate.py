"""Lets a server, or a member of an external etcd, restart or join only if etcd, asked a moment ago, can bear it."""

from __future__ import annotations

from typing import Any

from ..module_utils._host.errors import SlipwayError
from ..plugin_utils import _run
from ..plugin_utils._action import ControllerAction, Result, warn
from ..plugin_utils._quorum import Verdict, may_join, may_leave, may_restart


class ActionModule(ControllerAction):
    _VALID_ARGS = frozenset({"wave"})

    def perform(self, task_vars: dict[str, Any]) -> Result:
        name, wave = task_vars["inventory_hostname"], str(self._task.args["wave"])
        asked, external = _run.witnesses(name, wave), _run.get("plan", "etcd", {})
        is_unbuilt = wave == "handovers" or any(intent == "found" for intent, _ in external.values())
        if not asked or (is_unbuilt and self._task.check_mode):
            return {}
        stores = {ip: _run.get("external etcd", host) for host, (_, ip) in external.items() if host in asked}
        views = {address: view for address, view in stores.items() if view}
        servers = _run.get("plan", "servers", {})
        joins = wave in ("etcd_joins", "server_joins")
        if wave in ("etcd_joins", "etcd_members"):
            address = external[name][1]
            verdict = may_join([address], views) if joins else may_restart(address, views)
        elif external and not any(view.healthy for view in views.values()):
            verdict = Verdict("no member of the external etcd is healthy, so its API could not start. Repair etcd.")
        else:
            # A reboot takes the host's member of an external etcd down too.
            verdict = may_restart(external[name][1], views) if _run.reboots_a_member(name, wave) else Verdict()
            if verdict == Verdict() and name in servers:
                verdict = _among_servers(name, asked, joins=joins)
        verb = "join" if joins else "leave" if name in servers and servers[name][0] == "leave" else "restart"
        refusal = verdict.refusal and f"{name} may not {verb}: {verdict.refusal}"
        # In check mode the repairs that come earlier in the plan have not really happened.
        if refusal and not self._task.check_mode:
            raise SlipwayError(refusal)
        warn(*filter(None, (refusal, verdict.warning and f"{name} restarts: {verdict.warning}")))
        return {}


def _among_servers(name: str, asked: list[str], *, joins: bool) -> Verdict:
    servers = _run.get("plan", "servers")
    address = servers[name][1]
    members = {server: _run.get("membership", server) for server in asked if server in servers}
    views = {servers[server][1]: member.etcd for server, member in members.items() if member and member.etcd}
    if joins:
        newcomers = [ip for intent, ip in servers.values() if intent in ("join", "replace")]
        return may_join([ip for ip in newcomers if ip not in views or ip == address], views) if views else Verdict()
    if servers[name][0] == "leave":
        return may_leave([address], views) if views else Verdict()
    if members[name] and not members[name].etcd:
        alone = not any(member and member.serving for server, member in members.items() if server != name)
        return Verdict(warning="no other server answers, so the API stops for a moment." if alone else "")
    return may_restart(address, views)
