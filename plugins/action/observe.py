"""Asks one host for its state, in one execution. The quorum check's fresh look also renews the lock."""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, cast

from ..module_utils._arguments import HostInfoArgs
from ..module_utils._etcd.observe import view_in
from ..module_utils._facts import Observed
from ..module_utils._host import machine
from ..module_utils._host.errors import SlipwayError, last_lines
from ..plugin_utils import _ansible
from ..plugin_utils._model.host import Observation
from ..plugin_utils._model.membership import EtcdView, Membership
from ..plugin_utils._operations import snapshot_source
from ..plugin_utils._runtime import cluster_lock, fetching, state
from ..plugin_utils._runtime.action import Result, reaching_host, warn
from ..plugin_utils._runtime.deadline import Overdue, deadline
from ..plugin_utils._runtime.documents import ReadingAction
from ..plugin_utils._runtime.observing import ONE_CONDITION

# The seconds between looks at a server that may only be having a blip.
_PAUSES = (0.5, 1, 1.5, 3, 3)


def _membership(probe: state.Probe, observed: Observed) -> Membership | None:
    if not (probe.server and observed):
        return None
    _, distribution, host = probe.server
    return distribution.membership(replace(host, observed=observed))


def _may_be_a_blip(member: Membership | None) -> bool:
    """For some seconds after one server's restart, the others may elect a leader, and their APIs be unready."""
    if not (member and member.joined and (not member.etcd or member.etcd.running)):
        return False
    return bool(member.ailment(has_cni=state.quorum_check.get().has_cni))


class ActionModule(ReadingAction):
    _VALID_ARGS = frozenset({"host", "again"})

    def perform(self, task_vars: dict[str, Any]) -> Result:
        name, again = str(self._task.args.get("host", task_vars["inventory_hostname"])), self._task.args.get("again")
        if not again and state.stage.get() != "validated":
            raise SlipwayError("The inventory has not been validated: that task was skipped.", remedy=ONE_CONDITION)
        probe = state.probes.get(name)
        if not probe or (state.observations.get(name) and not again):
            return {}
        began, self._seconds, self._facts = time.time(), probe.seconds, Result()
        try:
            observation = Observation(self._again(name, probe, task_vars) if again else self._first(probe, task_vars))
        except SlipwayError as error:
            observation = Observation({}, str(error))
            # Of a first look, the plan or its refusal tells.
            if again:
                warn(f"{name}: {error}")
        observed = observation.observed
        if "renewed_hold" in observed:
            cluster_lock.note(name, observed["renewed_hold"], asked_at=began)
        if again:
            state.quorum_progress.put(task_vars["inventory_hostname"], "asked")
            state.external_etcd.put(name, EtcdView.of(view_in(observed["etcd"])) if "etcd" in observed else None)
        else:
            state.observations.put(name, observation)
        if probe.server:
            state.memberships.put(name, _membership(probe, observed))
        # The interpreter that Ansible has discovered, so that it need not look again.
        return {"ansible_facts": self._facts} if self._facts else {}

    def _first(self, probe: state.Probe, task_vars: dict[str, Any]) -> Observed:
        requests = probe.requests.copy()
        snapshot = requests.pop("fetch", None)
        observed = self._ask(requests, task_vars)
        # An answer can name further requests whose answers hold secrets, such as another tool's settings.
        answers = (answer for answer in observed.values() if isinstance(answer, dict))
        if secret := {name: asked for each in answers for name, asked in each.get("discreet_questions", {}).items()}:
            with _ansible.hiding_output(self):
                more = dict(self._ask(secret, task_vars))
            observed |= cast(Observed, {name: more[name] for name in secret})
        if snapshot:
            observed["fetch"] = self._fetch(snapshot, task_vars)
        return observed

    def _again(self, name: str, probe: state.Probe, task_vars: dict[str, Any]) -> Observed:
        requests = cluster_lock.renewal(name) | (probe.server[0] if probe.server else {})
        if "etcd" in probe.requests:
            requests["etcd"] = probe.requests["etcd"]
        for seconds in _PAUSES:
            observed = self._ask(requests, task_vars)
            if not _may_be_a_blip(_membership(probe, observed)):
                return observed
            time.sleep(seconds)
        return self._ask(requests, task_vars)

    def _fetch(self, path: str, task_vars: dict[str, Any]) -> str:
        """Fetch the snapshot that is to be restored, and return why that has failed, if it has."""
        try:
            with reaching_host():
                fetching.fetch(self, path, snapshot_source.fetched(), task_vars, verify=False)
        except (SlipwayError, OSError) as error:
            return str(error)
        return ""

    def _ask(self, requests: Mapping[str, object], task_vars: dict[str, Any]) -> Observed:
        began = time.time()
        args = HostInfoArgs(subjects=requests, deadline=self._seconds + 1)
        # The record of add-ons has digests of Secrets, against which a guess could be tested.
        discretion = _ansible.hiding_output(self) if requests.keys() & {"settings", "addons"} else nullcontext()
        try:
            with discretion, reaching_host(), deadline(self._seconds):
                result = self._execute_module("slipway.k8s.host_info", args, task_vars=task_vars)
        except Overdue:
            # Removing it would hang too.
            _ansible.forget_remote_directory(self)
            raise SlipwayError(
                f"It has not told its state within {self._seconds} s.",
                remedy="Look for a disk or a mount that hangs. If it is only slow, raise slipway_observe_timeout.",
            ) from None
        if result.get("failed"):
            raise SlipwayError(
                f"It cannot be observed: {result.get('msg')}",
                evidence=last_lines(result.get("module_stderr") or "", 3),
                remedy="A node needs systemd, iproute2, Python 3.9 or later, and root through become.",
            )
        self._facts |= result.get("ansible_facts", {})
        observed: Observed = result["host"]
        # The host read its clock somewhere between our two readings: only what lies outside them is an offset.
        observed["clock_offset"] = observed["time"] - min(max(observed["time"], began), time.time())
        # By the kernel's boot id, which is also that of a container on the host.
        observed["is_controller"] = observed["instance"].split()[0] == machine.boot_id()
        if "fqdn" in requests:
            observed["facts"]["fqdn"] = observed["fqdn"]
        return observed
