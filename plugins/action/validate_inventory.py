"""Reads and checks the inventory, contacts no host, and works out what each host is to be asked."""

import gc
from dataclasses import replace
from typing import Any

from ..module_utils._host.errors import SlipwayError
from ..plugin_utils import _ansible
from ..plugin_utils._controller import awx, store
from ..plugin_utils._inventory import source_files, vars_files
from ..plugin_utils._inventory.building import Inventory, cluster_of
from ..plugin_utils._inventory.groups import Groups
from ..plugin_utils._inventory.loading import complete_groups, read_inventory
from ..plugin_utils._inventory.variables import VariableReader
from ..plugin_utils._model import tags
from ..plugin_utils._model.cluster import Cluster
from ..plugin_utils._openshift import checks as ocp_checks
from ..plugin_utils._openshift import inventory as ocp_inventory
from ..plugin_utils._operations import OPERATIONS
from ..plugin_utils._operations.tagged import Tagged
from ..plugin_utils._planner import approval, reporting, user_hooks, workers_only
from ..plugin_utils._planner.validation import validate
from ..plugin_utils._runtime import observing, state
from ..plugin_utils._runtime.action import ControllerAction, Result, runs_our_playbook, say, warn, write_report
from ..plugin_utils._values.options import options_of
from ..plugin_utils._values.problems import Problems

# Ansible has now imported nearly all our code. Neither it nor each of its forks need search that for garbage again.
gc.freeze()


def _check_approval(task_vars: dict[str, Any], problems: Problems, *, has_openshift: bool) -> None:
    """An empty value is what a pipeline gives that has lost the ID, and must not pass for no condition."""
    if approval.VARIABLE not in (extra := _ansible.extra_variables(task_vars)):
        return
    if not (str(extra[approval.VARIABLE] or "").strip() or awx.is_job(task_vars)):
        problems.error(f"{approval.VARIABLE} is empty. Give the ID that --check has printed, or leave it out.")
    elif has_openshift:
        problems.warn(f"{approval.VARIABLE} holds only for k3s and kubeadm. OpenShift's changes are not bound by it.")


class ActionModule(ControllerAction):
    _VALID_ARGS = frozenset({"alone", "by_role", "distribution", "operation", "only"})

    def perform(self, task_vars: dict[str, Any]) -> Result:
        if "__slipway_batch" in task_vars:
            raise SlipwayError(
                "A hook cannot use a role of slipway.k8s, which would begin a second run inside this one.",
                remedy="Use the role in a play of your own, before or after ours.",
            )
        store.clear()
        state.stage.put("validated")
        problems, name = Problems(), str(self._task.args["operation"])
        chosen = self._tags(task_vars, problems)
        if not chosen:
            return {}
        operation = OPERATIONS[name] if "cluster" in chosen else Tagged()
        variables = VariableReader(self, task_vars)
        inventory = self._read(task_vars, variables, problems)
        cluster = validate(cluster_of(inventory, problems), problems) if inventory else None
        if cluster and cluster.has_only_workers and operation.needs_servers:
            workers_only.refuse_operation(problems)
        if cluster:
            operation.validate(cluster, problems)
            self._check_hooks(cluster, problems)
        elif operation.not_for_openshift and not problems.errors:
            problems.error(f"The inventory has only OpenShift clusters. {operation.not_for_openshift}")
        openshift = ocp_checks.check_hosts(variables, self._openshift_hosts(task_vars, name, chosen), problems)
        for host in openshift:
            ocp_inventory.refuse_standing_consent(variables, host, task_vars, problems)
        if not (openshift or (cluster and chosen != {"openshift"}) or problems.errors) and chosen != tags.ALL_TAGS:
            problems.error(f"The tags {', '.join(sorted(chosen))} select nothing in this inventory.")
        _check_approval(task_vars, problems, has_openshift=bool(openshift))
        variables.spelling.report(problems)
        vars_files.report_unused(task_vars, problems)
        own = variables.read(task_vars["inventory_hostname"], options_of("preflight"), Problems()).values
        if path := cluster.vars.slipway_report if cluster else own.get("slipway_report"):
            write_report(path, reporting.report(cluster, problems))
        warn(*problems.warnings.lines())
        problems.refuse_if_any()
        state.targets.put(replace(state.targets.get(), openshift=list(openshift)))
        if name == "validate":
            for described in openshift.values():
                say(f"{ocp_checks.headline(described)}: the inventory is valid.")
            if cluster:
                say(reporting.verdict(cluster, problems))
        elif inventory and cluster and chosen != {"openshift"}:
            by_role = bool(self._task.args.get("by_role"))
            has_limit = not by_role or bool(task_vars.get("ansible_limit"))
            warned = problems.warnings.lines()
            state.request.put(state.Request(inventory, operation, chosen, warned, by_role, has_limit))
            observing.prepare(cluster, operation)
        return awx.artifacts(**reporting.outline(cluster, problems), check_mode=self._task.check_mode)

    def _check_hooks(self, cluster: Cluster, problems: Problems) -> None:
        """Ansible would meet such a slip in the middle of the run, and end it with no rescue."""
        for path in () if problems.errors else user_hooks.files(cluster):
            # Reading an encrypted one would make a secret of each of its words.
            for slip in () if _ansible.is_encrypted_file(path) else _ansible.unknown_words(self, path):
                problems.error(f"Ansible cannot load a task of the hook {path}: {slip}")

    def _tags(self, task_vars: dict[str, Any], problems: Problems) -> frozenset[str]:
        """In a playbook of the user's own, tags that are not ours are for its other tasks, and select none of ours."""
        run, skipped = task_vars["ansible_run_tags"], task_vars["ansible_skip_tags"]
        chosen = tags.selected(run, skipped, _ansible.task_tags(self))
        is_site = self._task.args["operation"] == "site"
        if "always" in skipped:
            problems.error(
                "--skip-tags always would skip the whole run. Name the parts to skip, as in --skip-tags addons."
            )
            problems.refuse_if_any()
        if runs_our_playbook():
            for mistake in tags.mistakes(run, skipped):
                problems.error(mistake)
        if chosen and chosen != tags.ALL_TAGS and not is_site:
            problems.error("Only site.yml can do a part of its work. Run this playbook without --tags and --skip-tags.")
        if chosen and any(word in _ansible.strategy(self) for word in ("free", "host_pinned")):
            problems.error("The hosts must work in step, which this play's strategy prevents. Set `strategy: linear`.")
        problems.refuse_if_any()
        return chosen & frozenset(self._task.args.get("only") or chosen)

    def _read(self, task_vars: dict[str, Any], variables: VariableReader, problems: Problems) -> Inventory | None:
        parsed = _ansible.parsed_inventory(task_vars)
        source_files.refuse_unread(parsed, task_vars.get("ansible_inventory_sources") or [], problems)
        source_files.refuse_misplaced(parsed, Groups(task_vars["groups"]), problems)
        source_files.warn_of_slips(parsed, problems)
        if problems.errors:
            return None
        groups: Groups | None = Groups(task_vars["groups"])
        if not self._task.args.get("alone"):
            groups, lacking = complete_groups(task_vars, variables, problems)
            state.targets.put(state.Targets(k8s_cluster=lacking))
        return read_inventory(self, task_vars, variables, groups, problems) if groups else None

    def _openshift_hosts(self, task_vars: dict[str, Any], operation: str, chosen: frozenset[str]) -> list[str]:
        """Each is a cluster of its own, which takes no part in the phases."""
        is_a_role = self._task.args.get("alone") or self._task.args.get("distribution")
        if operation not in ("site", "validate") or is_a_role or "openshift" not in chosen:
            return []
        in_limit = set(map(str, task_vars["ansible_play_batch"]))
        return [host for host in Groups(task_vars["groups"]).members("openshift") if host in in_limit]
