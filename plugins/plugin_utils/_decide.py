"""Decide: the cluster and its observations become a plan, or a refusal. Pure."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from . import _addresses, _api_steps, _expiry, _fitness, _growth, _hooks, _renewal, _roster
from ._check import check_cluster
from ._component import Step
from ._components import distribution_of, taking_part, working_on
from ._downloads import Artifact
from ._problems import Problems
from ._spec import Cluster, Host

# In the order in which they run. The lead's waves are API steps; in the others each host has steps of its own.
WAVES = (
    "stage",
    "services",
    "etcd_prepare",
    "etcd_first",
    "etcd_joins",
    "etcd_members",
    "first",
    "network",
    "servers",
    "admit",
    "server_joins",
    "handovers",
    "worker_joins",
    "workers",
    "last",
    "finish",
)
LEAD_WAVES = ("network", "admit", "finish")
_ONE_AT_A_TIME = ("etcd_prepare", "etcd_joins", "etcd_members", "servers", "server_joins", "handovers", "last")


@dataclass
class Plan:
    # By wave, then by host, in order. "drain" and "uncordon" run on the lead, around the host's own turn.
    steps: dict[str, dict[str, list[Step]]] = field(default_factory=dict)
    # What each host is sent in Stage.
    artifacts: dict[str, list[Artifact]] = field(default_factory=dict)
    # Hosts that cannot be worked on, and why. The run goes on without them, and fails at its end.
    left_out: dict[str, str] = field(default_factory=dict)
    # The user's task files, by occasion, then by host.
    hooks: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    # The host of the play from which the lead's steps are delegated, since the lead may be outside --limit.
    conductor: str = ""
    batch: int = 1

    def add(self, wave: str, host: str, steps: list[Step]) -> None:
        if steps:
            self.steps.setdefault(wave, {}).setdefault(host, []).extend(steps)

    def hosts(self, wave: str) -> list[str]:
        by_host = self.steps.get(wave, {})
        return sorted(by_host, key=lambda host: not any(step.urgent for step in by_host[host]))

    def turns(self) -> Iterator[tuple[str, list[str]]]:
        """Each wave's hosts, in the groups that may work at the same time."""
        for wave in WAVES:
            hosts = self.hosts(wave)
            size = 1 if wave in _ONE_AT_A_TIME else self.batch if wave == "workers" else len(hosts) or 1
            yield from ((wave, hosts[start : start + size]) for start in range(0, len(hosts), size))


def take_observations(cluster: Cluster, observations: Mapping[str, Mapping[str, Any]]) -> None:
    machines = cluster.machines
    for name, observation in observations.items():
        host = machines[name]
        host.unknown, host.seen = observation.get("unknown", ""), observation.get("seen", {})
        if host.seen and host.role:
            host.member = distribution_of(cluster).membership(host)


def decide(cluster: Cluster, problems: Problems, *, addons_only: bool = False) -> Plan:
    """The plan is empty if there are errors."""
    # Only so that the endpoint in use is read from a member. The roster chooses the true lead.
    cluster.lead = next((host for host in cluster.servers if host.member.joined), None)
    if cluster.grows:
        _growth.narrow(cluster, problems)
    check_cluster(cluster, problems)
    _fitness.check_machines(cluster, problems)
    if cluster.only_renews:
        _renewal.narrow_to_members(cluster, problems)
        if problems.errors:
            return Plan()
    plan = Plan(left_out=_assign_intents(cluster, problems))
    if cluster.grows:
        _growth.refuse(cluster, problems)
        plan.left_out = _growth.missed(cluster, plan.left_out)
    present = [host for host in cluster.machines.values() if host.in_limit and host.seen]
    needs = {host.name: [part.needs(cluster, host) for part in working_on(cluster, host)] for host in present}
    _fitness.check_fitness(cluster, needs, problems)
    if cluster.lead or not cluster.distribution:
        for part in taking_part(cluster):
            part.arrange(cluster, problems)
        for part in taking_part(cluster):
            part.refuse(cluster, problems)
    for host in (host for host in cluster.machines.values() if host.seen):
        certificates = (each for part in working_on(cluster, host) for each in part.certificates(cluster, host))
        _expiry.warn_of_expiry(cluster, host, certificates, problems)
    if addons_only and not (cluster.lead and cluster.lead.member.serving):
        problems.error("No server's API answers, so no manifest can be applied. Run site.yml.")
    if problems.errors:
        return Plan()

    # Servers that are down go first, since their restart costs no quorum.
    for host in sorted(present, key=lambda host: host.member.serving):
        if host.intent and not addons_only:
            _place_host(plan, cluster, host)
    plan.hooks = _hooks.schedule(cluster, plan.steps) if cluster.distribution else {}
    plan.batch = _batch_size(cluster)
    if cluster.lead:
        in_limit = [host for host in (cluster.lead, *cluster.machines.values()) if host.in_limit]
        plan.conductor = in_limit[0].name
        rolls = any(plan.hosts(wave) for wave in WAVES[WAVES.index("first") :])
        if cluster.only_renews:
            renewed = {name for wave in WAVES for name in plan.hosts(wave)}
            _renewal.refuse_a_silent_api(cluster, renewed, problems)
            waves = _renewal.api_steps(cluster, renewed)
        else:
            waves = _api_steps.for_addons(cluster) if addons_only else _api_steps.by_wave(cluster, rolls=rolls)
        for wave, steps in waves.items():
            plan.add(wave, plan.conductor, steps)
            _stage_for(plan, cluster.lead, steps)
    return Plan() if problems.errors else plan


def _assign_intents(cluster: Cluster, problems: Problems) -> dict[str, str]:
    unlisted = [host for host in cluster.machines.values() if not host.role and host.in_limit]
    for host in unlisted:
        host.intent = "keep" if host.seen else ""
    unknown = {host.name: host.unknown for host in unlisted if host.unknown}
    if not cluster.distribution:
        return unknown
    asked_for_endpoint = cluster.vars["slipway_api_endpoint"] or _addresses.created_address(cluster)
    if not asked_for_endpoint and not cluster.lead:
        cluster.endpoint = None
    left_out = _roster.assign_intents(cluster, problems)
    _addresses.choose_endpoint(cluster, problems)
    if cluster.lead:
        cluster.api_access = distribution_of(cluster).kubectl(cluster, cluster.lead)
    return {**left_out, **unknown}


def _wave_of(cluster: Cluster, host: Host, *, drains: bool) -> str:
    if host.intent in ("join", "replace"):
        return "server_joins" if host.is_server else "worker_joins"
    if not host.is_server:
        return "workers"
    # With no API, the lead must start, and so must the members that its quorum lacks. The rest wait for the gate.
    is_down = bool(host.member.etcd and not host.member.etcd.healthy)
    if not (cluster.lead and cluster.lead.member.serving) and (host is cluster.lead or is_down):
        return "first"
    # While a wiped server is a dead member, the gate would let no other restart. So it rejoins first.
    rejoins = any(server.intent == "replace" for server in cluster.servers)
    return "handovers" if rejoins and host.member.serving and not drains else "servers"


def _renewals(cluster: Cluster, host: Host) -> list[Step]:
    parts = working_on(cluster, host) if cluster.renews and host.intent == "keep" else []
    due = ((part, _expiry.due(cluster, host, part.certificates(cluster, host))) for part in parts)
    return [step for part, its_due in due for step in part.renewal_steps(cluster, host, its_due) if step.reasons]


def _stage_for(plan: Plan, host: Host, steps: list[Step]) -> None:
    lacking = [each for step in steps for each in step.artifacts if each.release not in host.seen["staged"]]
    plan.artifacts.setdefault(host.name, []).extend(lacking)
    if lacking:
        plan.steps.setdefault("stage", {}).setdefault(host.name, [])


def _place_host(plan: Plan, cluster: Cluster, host: Host) -> None:
    parts = working_on(cluster, host)
    changing = [] if cluster.only_renews else parts
    pending = {part.role: _growth.required(cluster, part.steps(cluster, host), host) for part in changing}
    pending = {"renewals": _renewals(cluster, host), **pending}
    apart = [step for its_steps in pending.values() for step in its_steps if step.wave]
    for wave in WAVES:
        plan.add(wave, host.name, [step for step in apart if step.wave == wave])
    by_role = {role: [step for step in its_steps if not step.wave] for role, its_steps in pending.items()}
    steps = [step for its_steps in by_role.values() for step in its_steps]
    if not host.role:
        early, late = steps, []
    elif host.intent == "keep":
        early, late = [step for step in steps if step.harmless], [step for step in steps if not step.harmless]
    else:
        # A new host is prepared up to the point where it becomes a node.
        count = sum(len(by_role[role]) for role in list(by_role)[: list(by_role).index(cluster.distribution)])
        early, late = steps[:count], steps[count:]
    plan.add("stage", host.name, early)
    _stage_for(plan, host, [*steps, *apart])

    wave = _wave_of(cluster, host, drains=any(step.drains for step in late))
    if wave in ("servers", "handovers") and any(step.restarts for step in late):
        late = [*(step for part in parts for step in part.before_restart(cluster, host)), *late]
    if wave == "handovers":
        late = [replace(step, after_joins=True) for step in late]
    last = (step for part in changing for step in part.last_steps(cluster, host))
    plan.add("last", host.name, _growth.required(cluster, last, host))
    plan.add(wave, host.name, [step for step in late if not step.after_joins])
    plan.add("handovers", host.name, [step for step in late if step.after_joins])
    if wave in ("servers", "workers") and late:
        drains = any(step.drains for step in late)
        plan.add("drain", host.name, [_api_steps.drain(cluster, host)] if drains else [])
        plan.add("uncordon", host.name, [_api_steps.uncordon(cluster, host)] if drains else [])


def _batch_size(cluster: Cluster) -> int:
    batch = cluster.vars["slipway_batch"]
    workers = len(cluster.hosts) - len(cluster.servers)
    return max(math.floor(int(batch[:-1]) * workers / 100), 1) if batch.endswith("%") else int(batch)
