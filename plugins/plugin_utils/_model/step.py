"""A step of a plan, what its arguments may stand for, and the common ways to make one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict, cast

from ...module_utils._arguments import HostResetArgs
from ...module_utils._host.wanted import Differences, ManagedUnit, differences
from ...module_utils._kube.api import Object
from .._artifacts.cache import Artifact
from .._values import role_tasks
from .changes import Change
from .cluster import Cluster
from .host import Host
from .phases import PhaseName
from .tags import tags_of
from .unit_changes import Sources, details


@dataclass(frozen=True)
class Secret:
    """This argument is the value that an earlier step returned under `secrets`, or None if none did."""

    name: str
    # Makes it on the controller instead, once for the run.
    make: Callable[[], Any] | None = None


@dataclass(frozen=True)
class Derived:
    """This argument is what `function` returns on the controller for `arguments`, which may hold a `Secret`."""

    function: Callable[..., Any]
    arguments: Mapping[str, object]


@dataclass(frozen=True)
class ForSurvivors:
    """This argument is the list of these items, less those of the hosts that have failed by then."""

    by_host: Mapping[str, object]


@dataclass(frozen=True)
class Upload:
    """This argument is the path of a temporary copy, on the host, of a file on the controller."""

    path: Path


def later(value: Secret | Derived | ForSurvivors | Upload) -> Any:
    """Let the value stand in for an argument of any type, until the runner resolves it."""
    return value


class Arguments(TypedDict):
    """Each module's own TypedDict fits this type, and no plain dict does."""


# The arguments of the steps that are action plugins alone, since they work on the controller or outlast a connection.
class RebootArgs(TypedDict, total=False):
    timeout: int
    only_if_needed: bool


class FetchArgs(TypedDict, total=False):
    source: str
    path: Path
    # The controller keeps so many of the cluster's snapshots there, and all that are younger than so many days.
    keep: int
    days: int
    # In place of those two: it only passes through, and its checksum becomes the secret of this name.
    hand_on_as: str


class KubeconfigArgs(TypedDict):
    source: str
    path: Path
    context: str
    server: str
    # Any later certificate is taken then, and not only a much later one.
    renewing: bool


class SaveTokenArgs(TypedDict):
    path: Path
    # None, unless an earlier step has returned it.
    token: str | None


@dataclass(frozen=True)
class Step:
    """A step is one module call, which the task that has `from_plan: TASK` makes."""

    task: str
    args: Arguments
    # Why the step must run. A host's step that has no reason is left out.
    reasons: Sequence[str]
    # On a member: it interrupts the node, so the quorum is checked; and whether its pods must leave first.
    restarts: bool = False
    drains: bool = False
    # On a member: no service can notice it, so it need not wait for the rolling restart.
    harmless: bool = False
    # On a new node: it needs no cluster, so it is taken as the host is prepared, and not in its turn.
    before_turn: bool = False
    # It waits until the servers have joined, as a joining server's restart may. Check mode only names it.
    after_joins: bool = False
    # New nodes require it, so add_nodes.yml takes it too: on a host that is not new, or through the API.
    for_new_nodes: bool = False
    # What follows cannot do without it. So if its host fails, the run stops, as it does for a server.
    vital: bool = False
    # Without one, it goes with the host's own start or restart.
    phase: PhaseName | None = None
    # Its host goes before the others of its phase.
    urgent: bool = False
    artifacts: Sequence[Artifact] = ()
    # It is left for a later run, unless every worker's restart has succeeded.
    after_workers: bool = False
    # What an API step would create, for check mode on a cluster that does not exist yet.
    creates: Sequence[Object] = ()
    # The rest is for the printed plan. These lines stand for a reason there; with none, it goes without saying.
    details: Mapping[str, Sequence[Change]] = field(default_factory=dict)
    # The programs that it restarts, if those are not simply its role's.
    interrupts: Sequence[str] | None = None
    # What it does that no later run can take back.
    irreversible: str = ""

    @property
    def module(self) -> str:
        return role_tasks.find(self.task).module


REBOOT = "cluster.reboot"
# The reason of a step that changes nothing, and only waits.
NO_API = "its API does not answer"


def _interrupted(
    units: Sequence[ManagedUnit], found: Mapping[str, Differences], host: Host, *, for_a_reason: bool
) -> list[str] | None:
    """A first start interrupts nothing, and nor does a timer. None stands for a restart that the files do not show."""
    restarting = [each for each in units if found[each.name].restart]
    running = (each for each in restarting if each.predecessor or host.unit(each.name).owned)
    names = [each.name for each in running if not (each.unit or "").endswith(".timer")]
    return None if for_a_reason and not names else names


def converging(
    task: str,
    args: Arguments,
    host: Host,
    units: Iterable[ManagedUnit],
    *,
    artifacts: Iterable[Artifact] = (),
    also: Sequence[str] = (),
    drains: bool = False,
    sources: Sources | None = None,
) -> Step:
    """Return the step for a module that converges `units`. `also` gives further reasons, which need a restart.

    `sources` names the variables that the files come from, for the printed plan.
    """
    units = list(units)
    found = {unit.name: differences(unit, host.unit(unit.name)) for unit in units}
    needed = {name for each in found.values() for name in each.artifacts}
    return Step(
        task,
        args,
        reasons=[*also, *(f"{name}: {reason}" for name, each in found.items() for reason in each.reasons)],
        restarts=bool(also) or any(each.restart for each in found.values()),
        drains=drains,
        artifacts=[artifact for artifact in artifacts if artifact.release in needed],
        details={k: v for unit in units for k, v in details(unit, found[unit.name], host, sources or {}).items()},
        interrupts=_interrupted(units, found, host, for_a_reason=bool(also)),
        irreversible=next(
            (f"{each.predecessor.unit} is taken over from another tool" for each in units if each.predecessor), ""
        ),
    )


def required(cluster: Cluster, steps: Iterable[Step], host: Host | None = None) -> list[Step]:
    """Return those of a host's steps, or of the API's, that this run takes. A new host needs all of its own."""
    if host and host.is_new:
        return [step for step in steps if step.reasons]
    chosen = (step for step in steps if step.reasons and tags_of(step.task) & cluster.tags)
    return [step for step in chosen if step.for_new_nodes or not cluster.grows]


def retiring(task: str, host: Host, *units: str) -> list[Step]:
    """Return the step that removes units which the inventory no longer wants. It has no reason if there are none."""
    present = [name for name in units if name in host.observed["services"]]
    reasons = [f"remove {name}" for name in present]
    return [Step(task, HostResetArgs(services=present), reasons, restarts=True, interrupts=())]


def timer_steps(
    tasks: tuple[str, str], host: Host, name: str, reason: str, wanted: tuple[Arguments, ManagedUnit] | None
) -> list[Step]:
    """Return the step that installs a timer, or else removes it, by the first or the second task.

    Nothing restarts, and so all hosts take it together, new ones before they join.
    """
    if wanted is None:
        return [replace(step, restarts=False, harmless=True) for step in retiring(tasks[1], host, name)]
    args, unit = wanted
    return [Step(tasks[0], args, [reason] if differences(unit, host.unit(name)) else [], harmless=True, phase="stage")]


def api_step(cluster: Cluster, task: str, reason: str, args: Arguments, phase: PhaseName | None = None) -> Step:
    """Return the step for a module that reaches the API through the primary's kubectl."""
    access = {**cluster.api_access, "timeout": cluster.vars.slipway_timeout}
    return Step(task, cast(Arguments, {**access, **args}), [reason], phase=phase)
