"""The end of a run: fails for each host that was left behind, or says what to type next."""

from __future__ import annotations

import shlex
from typing import Any

from ..module_utils._host.errors import SlipwayError
from ..plugin_utils import _run
from ..plugin_utils._action import ControllerAction, Result, say
from ..plugin_utils._problems import listed


class ActionModule(ControllerAction):
    _VALID_ARGS: frozenset[str] = frozenset()

    def perform(self, task_vars: dict[str, Any]) -> Result:
        host = task_vars["inventory_hostname"]
        if reason := _run.get("failed", host):
            raise SlipwayError(f"{host} is not as the inventory wants it. {reason}", remedy="Mend that, and run again.")
        if host in _run.hosts("finish") and _run.get("purpose") in ("run", "add", "renew"):
            say(self._summary())
            settled = {*_run.everything("done workers"), *_run.hosts("failed")}
            if waiting := [name for name in _run.get("hosts", "workers") if name not in settled]:
                say(f"Restarts stopped at the first failure, so these still await their change: {listed(waiting)}")
        return {}

    def _summary(self) -> str:
        headline, has_cni = _run.get("plan", "summary")
        if self._task.check_mode:
            return f"{headline}: nothing was changed. Run without --check to carry out the plan."
        if _run.get("purpose") == "renew":
            but = ", but for the hosts named below" * bool(_run.hosts("failed"))
            path = _run.get("plan", "kubeconfig").path
            return f"{headline}: whatever was due is renewed{but}. The current admin credentials are in {path}."
        state = "Ready" if has_cni else "registered, and will be Ready once you add a CNI"
        limited = _run.get("hosts", "other_servers") or _run.get("hosts", "other_workers")
        which = "new node" if _run.get("purpose") == "add" else "node" + " within the limit" * bool(limited)
        which += " but those named below" * bool(_run.hosts("failed"))
        destination = _run.get("plan", "kubeconfig")
        return (
            f"{headline} answers at {destination.server}. Every {which} is {state}. Next:\n"
            f"  kubectl --kubeconfig {shlex.quote(str(destination.path))} --context {destination.context} get nodes"
        )
