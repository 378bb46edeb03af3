"""Lays a plan out for Ansible: its batches in order, and the roles' task files that each batch includes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

from ...module_utils._arguments import StageReleasesArgs
from .._artifacts.cache import Artifact
from .._model.cluster import Cluster
from .._model.host import Host
from .._model.phases import ON_HOSTS, PHASES, PhaseName, starting_with
from .._model.plan import Batch, HookName, Plan
from .._model.proxy import proxy_environment
from .._model.step import Arguments, KubeconfigArgs, Step
from .._planner.operation import Operation
from .._values import role_tasks
from . import kubeconfig_file, token_file

Work = dict[tuple[PhaseName, str], list[Step]]
STAGE = "cluster.stage"
SAVE_KUBECONFIG = "cluster.save_kubeconfig"
# What kube_finish can do before it waits, the latest first: the step, and its options with their names there.
_BEFORE_THE_WAIT = {
    "addons.apply_manifests": {name: name for name in ("objects", "policies", "origins", "awaits_kinds")},
    "cluster.label_nodes": {"nodes": "marks"},
}


class TaskFile(NamedTuple):
    role: str
    file: str


@dataclass(frozen=True)
class Schedule:
    batches: Sequence[Batch] = ()
    # By the batch's index, and by its phase or a part of that, such as `drain`.
    files: Mapping[tuple[int, PhaseName], list[TaskFile]] = field(default_factory=dict)
    hooks: Mapping[tuple[HookName, PhaseName], Mapping[str, list[str]]] = field(default_factory=dict)
    batch_size: int = 1
    # The hosts on which the API's steps and those for an external etcd run.
    primary: str = ""
    etcd_primary: str = ""
    api_is_up: bool = False
    # The servers, the members of etcd and the hosts with a vital step, whose failure stops the run.
    control_plane: frozenset[str] = frozenset()
    rollback_hint: str = ""

    def hosts(self, phase: PhaseName) -> list[str]:
        return [host for batch in self.batches if batch.phase == PHASES[phase].name for host in batch.hosts]


def parts_of(phase: PhaseName) -> tuple[PhaseName, ...]:
    return ("drain", phase, "uncordon") if PHASES[phase].drains else (phase,)


def fused(steps: list[Step]) -> list[Step]:
    """Make one execution of the steps that end a run. A task that has been edited runs by itself."""
    if not steps or steps[-1].task != "cluster.wait_for_nodes" or not role_tasks.find(steps[-1].task).is_plain:
        return steps
    *earlier, last = steps
    for task, names in _BEFORE_THE_WAIT.items():
        if earlier and earlier[-1].task == task and role_tasks.find(task).is_plain:
            step = earlier.pop()
            args = cast(
                Arguments, {**last.args, **{names[key]: each for key, each in step.args.items() if key in names}}
            )
            last = replace(last, task="cluster.finish", args=args, reasons=[*step.reasons, *last.reasons])
    return [*earlier, last]


def saving_kubeconfig(cluster: Cluster) -> Step:
    source, path = cluster.api_access["kubeconfig"] or "", cluster.kubeconfig_path
    args = KubeconfigArgs(
        source=source, path=path, context=cluster.name, server=cluster.api_url, renewing=cluster.renews
    )
    return Step(SAVE_KUBECONFIG, args, [f"write the context {cluster.name} to {path} on the controller"])


def _saving_unless_current(cluster: Cluster, primary: Host, plan: Plan) -> list[Step]:
    """What was observed counts only if no host changes, since a restart may renew the admin's certificate."""
    step, stays = saving_kubeconfig(cluster), not any(plan.of(phase) for phase in ON_HOSTS)
    seen = primary.observed.get("admin_certificate", {}) if stays else {}
    return [] if kubeconfig_file.is_current(cast(KubeconfigArgs, step.args), seen) else [step]


def _staging(cluster: Cluster, host: Host, artifacts: Sequence[Artifact]) -> Step:
    """Its `releases` are filled in once the controller has the files, or their checksums."""
    args = StageReleasesArgs(environment=proxy_environment(cluster, host)) if host.vars.slipway_download_on_host else {}
    return Step(STAGE, args, [f"stage {each.release}" for each in artifacts], artifacts=artifacts)


def _merged(sequences: Iterable[tuple[TaskFile, ...]]) -> list[TaskFile]:
    """Return one sequence that has each of these in it, in order. Ansible must include the same files for all hosts."""
    merged: list[TaskFile] = []
    for sequence in dict.fromkeys(sequences):
        at = 0
        for file in sequence:
            if file not in merged[at:]:
                merged.insert(at, file)
            at = merged.index(file, at) + 1
    return merged


def files_for(steps: Iterable[Step]) -> tuple[TaskFile, ...]:
    """A file is included again where the plan goes back to one of its earlier tasks."""
    tasks = [role_tasks.find(step.task) for step in steps]
    return tuple(
        TaskFile(task.role, task.file)
        for before, task in zip([None, *tasks], tasks, strict=False)
        if not (before and before[:2] == task[:2] and before.position <= task.position)
    )


def lay_out(cluster: Cluster, plan: Plan, operation: Operation, *, check_mode: bool) -> tuple[Schedule, Work]:
    """Raise, before anything has changed, if no role has a task for one of the steps."""
    api_is_up = bool(cluster.primary and cluster.primary.member.serving)
    plan = replace(plan, steps={phase: dict(by_host) for phase, by_host in plan.steps.items()})
    if cluster.restore and check_mode:
        # These are for hosts whose data is aside, and cannot be tried on hosts that still have it.
        for phase in set(starting_with("etcd_prepare")).intersection(ON_HOSTS):
            plan.steps.pop(phase, None)
    if check_mode:
        plan = replace(plan, steps={phase: each for phase, each in plan.steps.items() if not PHASES[phase].verifies})
    for name, artifacts in plan.artifacts.items():
        if artifacts:
            plan.steps["stage"][name] = [_staging(cluster, cluster.machines[name], artifacts), *plan.of("stage")[name]]
    if cluster.primary and plan.delegating_host and not (operation.destroys and not plan.of("finish")):
        finish = plan.of("finish").get(plan.delegating_host, [])
        saves = operation.saves_kubeconfig and "kubeconfig" in cluster.tags
        # With no API to ask, check mode shows what each step would do.
        saving = [*_saving_unless_current(cluster, cluster.primary, plan), *token_file.steps(cluster)] if saves else []
        finish = [*saving, *(finish if check_mode and not api_is_up else fused(finish))]
        if finish or not plan.verification:
            plan.steps["finish"] = {plan.delegating_host: finish}
    batches = list(plan.batches())
    work = {(phase, host): steps for phase, by_host in plan.steps.items() for host, steps in by_host.items()}
    files = {
        (index, part): _merged(files_for(work.get((part, host), ())) for host in batch.hosts)
        for index, batch in enumerate(batches)
        for part in parts_of(batch.phase)
    }
    etcd_primary = cluster.etcd.primary if cluster.etcd else None
    servers = (host for host in (*cluster.servers, *cluster.leaving) if host.is_server)
    holders = (*servers, *(cluster.in_group("etcd") if etcd_primary else ()))
    vital = (host for (_, host), steps in work.items() if any(step.vital for step in steps))
    schedule = Schedule(
        batches,
        files,
        plan.hooks,
        plan.batch,
        primary=cluster.primary_name,
        etcd_primary=etcd_primary.name if etcd_primary else "",
        api_is_up=api_is_up,
        control_plane=frozenset((*(host.name for host in holders), *vital)),
        rollback_hint=plan.rollback_hint,
    )
    return schedule, work
