"""Decide: the cluster and its observations become a plan, or a refusal. Pure."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from . import _addresses, _expiry, _fitness, _hooks, _placing, _restoring, _roster, _upgrade, _workers_only
from ._check import check_cluster
from ._cluster import Cluster
from ._components import distribution_of, taking_part, working_on
from ._plan import Plan
from ._problems import Problems
from ._purposes import SITE, Purpose


def take_observations(cluster: Cluster, observations: Mapping[str, Mapping[str, Any]]) -> None:
    machines = cluster.machines
    for name, observation in observations.items():
        host = machines[name]
        host.unknown, host.seen = observation.get("unknown", ""), observation.get("seen", {})
        if host.seen and host.role:
            host.member = distribution_of(cluster).membership(host)


def decide(cluster: Cluster, problems: Problems, purpose: Purpose = SITE) -> Plan:
    """The plan is empty if there are errors."""
    cluster.converges = purpose.converges
    # Only so that the endpoint in use is read from a member. The roster chooses the true lead.
    cluster.lead = next((host for host in cluster.servers if host.member.joined), None)
    purpose.narrow(cluster, problems)
    if problems.errors and purpose.restores:
        return Plan()
    _restoring.notice(cluster, problems)
    if cluster.has_only_workers:
        _workers_only.choose_version(cluster, problems)
    check_cluster(cluster, problems)
    _fitness.check_machines(cluster, problems)
    if problems.errors and not purpose.converges:
        return Plan()
    plan = Plan(left_out=purpose.missed(cluster, _assign_intents(cluster, problems)))
    present = [host for host in cluster.machines.values() if host.in_limit and host.seen]
    needs = {host.name: [part.needs(cluster, host) for part in working_on(cluster, host)] for host in present}
    _fitness.check_fitness(cluster, needs, problems)
    if cluster.lead or not cluster.servers:
        for part in taking_part(cluster):
            part.arrange(cluster, problems)
        for part in taking_part(cluster):
            part.refuse(cluster, problems)
    for host in (host for host in cluster.machines.values() if host.seen):
        certificates = (each for part in working_on(cluster, host) for each in part.certificates(cluster, host))
        _expiry.warn_of_expiry(cluster, host, certificates, problems)
    purpose.refuse(cluster, problems)
    if problems.errors:
        return Plan()

    # Servers that are down go first, since their restart costs no quorum.
    for host in sorted(present, key=lambda host: host.member.serving):
        if host.intent:
            _placing.place(plan, cluster, host, purpose.steps(cluster, host))
    if cluster.has_only_workers:
        _workers_only.spare_from_draining(plan)
    plan.hooks = _hooks.schedule(cluster, plan.steps) if cluster.distribution else {}
    plan.batch = _batch_size(cluster)
    if cluster.lead:
        candidates = (cluster.lead, *cluster.machines.values(), *cluster.leaving)
        plan.conductor = next(host.name for host in candidates if host.in_limit)
        _upgrade.safeguard(cluster, plan, problems)
        for wave, steps in purpose.api_steps(cluster, plan, problems).items():
            plan.add(wave, plan.conductor, steps)
            _placing.stage_for(plan, cluster.lead, steps)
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


def _batch_size(cluster: Cluster) -> int:
    batch = cluster.vars["slipway_batch"]
    workers = len(cluster.hosts) - len(cluster.servers)
    return max(math.floor(int(batch[:-1]) * workers / 100), 1) if batch.endswith("%") else int(batch)
