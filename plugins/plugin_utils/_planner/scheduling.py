"""Sorts each of a host's steps into its phase."""

from dataclasses import replace

from .._components.shared import expiry, snapshotting
from .._model.cluster import Cluster
from .._model.component import HandsOver, certificates_of, distribution_of, having, working_on
from .._model.host import Host
from .._model.phases import PHASES, PhaseName
from .._model.plan import Plan
from .._model.step import REBOOT, Step, required
from . import belonging, cluster_steps, serving_certificates


def _phase_of(cluster: Cluster, host: Host, *, drains: bool, reboots: bool) -> PhaseName:
    if host.joins:
        return "server_joins" if host.is_server else "worker_joins"
    if not host.is_server:
        # A reboot takes its member of an external etcd down too, so the quorum is checked.
        return "servers" if reboots and cluster.etcd and host.name in cluster.etcd.intents else "workers"
    # With no API, the primary must start, and so must the members that its quorum lacks. The rest wait.
    is_down = bool(host.member.etcd and not host.member.etcd.healthy)
    if not (cluster.primary and cluster.primary.member.serving) and (host is cluster.primary or is_down):
        # A primary whose etcd is healthy may be what keeps the quorum until the others are back.
        return "primary_restart" if host.member.etcd and not is_down else "bootstrap"
    # While a wiped server is a dead member, the quorum check would let no other restart. So it rejoins first.
    rejoins = any(server.intent == "replace" for server in cluster.servers)
    return "deferred_restarts" if rejoins and host.member.serving and not drains else "servers"


def _has_expired(cluster: Cluster, host: Host) -> bool:
    """Such a host can take no change until it has renewed. Another renews last, since an upgrade may do that anyway."""
    is_settled = not (host.role and host.unit(distribution_of(cluster).service).interrupted)
    return is_settled and any(each.seconds_left <= 0 for each in certificates_of(cluster, host))


def stage_for(plan: Plan, host: Host, steps: list[Step]) -> None:
    lacking = [each for step in steps for each in step.artifacts if each.release not in host.observed["staged"]]
    plan.artifacts.setdefault(host.name, []).extend(lacking)
    if lacking:
        plan.steps.setdefault("stage", {}).setdefault(host.name, [])


def place(plan: Plan, cluster: Cluster, host: Host, own: list[Step]) -> None:
    """`own` are the steps of the run's operation, which go before the components'."""
    changing = working_on(cluster, host) if cluster.converges else []
    pending = {part.role: required(cluster, part.steps(cluster, host), host) for part in changing}
    pending = {"operation": [*own], **pending}
    if cluster.converges:
        pending["cluster"] = required(cluster, serving_certificates.steps(cluster, host), host)
    if cluster.changes_members and (renewal := expiry.renewal_steps(cluster, host)):
        pending["operation" if _has_expired(cluster, host) else "cluster"] += renewal
    apart = [step for its_steps in pending.values() for step in its_steps if step.phase]
    for step in apart:
        plan.add(step.phase or "stage", host.name, [step])
    by_role = {role: [step for step in its_steps if not step.phase] for role, its_steps in pending.items()}
    steps = [step for its_steps in by_role.values() for step in its_steps]
    if not host.role:
        early, late = steps, []
    elif host.intent == "keep":
        early, late = [step for step in steps if step.harmless], [step for step in steps if not step.harmless]
    else:
        # A new host is prepared up to the point where it becomes a node.
        count = sum(len(by_role[role]) for role in list(by_role)[: list(by_role).index(cluster.distribution)])
        early = [*steps[:count], *(step for step in steps[count:] if step.before_turn)]
        late = [step for step in steps[count:] if not step.before_turn]
    recording = belonging.recording(cluster, host, has_work=bool(steps or apart))
    plan.add("stage", host.name, [*required(cluster, [*recording, *snapshotting.pruning(cluster, host)], host), *early])
    stage_for(plan, host, [*steps, *apart])

    reboots = any(step.task == REBOOT for step in late)
    phase = _phase_of(cluster, host, drains=any(step.drains for step in late), reboots=reboots)
    if phase in ("servers", "deferred_restarts") and any(step.restarts for step in late):
        late = [
            *(step for part in having(HandsOver, cluster, host) for step in part.before_restart(cluster, host)),
            *late,
        ]
    if phase == "deferred_restarts":
        late = [replace(step, after_joins=True) for step in late]
    plan.add(phase, host.name, [step for step in late if not step.after_joins])
    plan.add("deferred_restarts", host.name, [step for step in late if step.after_joins])
    if PHASES[phase].drains and any(step.drains for step in late):
        plan.add("drain", host.name, [cluster_steps.drain(cluster, host)])
        plan.add("uncordon", host.name, [cluster_steps.uncordon(cluster, host)])
