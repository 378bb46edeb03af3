"""Reads how far a cluster has come, and refuses what cannot work before anything is spent on it."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .._host.errors import SlipwayError
from .._host.job import Job
from . import dns, images, instances, resume, site, site_rules, stacks
from .aws import Aws
from .installer import CHOOSE_CREDENTIALS, TEMPORARY_KEYS
from .settings import Cluster
from .stack_rules import Stack
from .state import Record, Store

if TYPE_CHECKING:
    from .._arguments import OcpUpiPreflightArgs


@dataclass(frozen=True)
class Observation:
    stacks: dict[str, Stack]
    site: site.Site
    store: Store
    local: Record | None
    remote: Record | None
    # The one of those two that counts.
    record: Record | None
    # A machine has been started with the record's Ignition configs, so they are final.
    launched: bool


def observe(aws: Aws, cluster: Cluster) -> Observation:
    found = stacks.of_cluster(aws, cluster.name)
    store = Store(aws, cluster)
    local, remote = store.local(), store.remote()
    resume.require_same_place([local, remote], aws.account, aws.region, str(store))
    record = resume.choose(local, remote, resume.identity(found))
    resume.require_state(found, record, str(store))
    traces = []
    if record:
        traces = instances.traces(aws, record.infra_id)
        resume.require_resumable(found, record, traces, time.time())
    launched = bool(traces) or resume.has_machines(found)
    return Observation(found, site.observe(aws, cluster, found.get("network")), store, local, remote, record, launched)


def run(params: OcpUpiPreflightArgs, job: Job) -> None:
    cluster, aws = Cluster.from_params(params), Aws(params)
    seen = observe(aws, cluster)
    problems = site_rules.problems(cluster, seen.site, aws.region)
    if (bucket := seen.store.bucket) and bucket.exists() and not bucket.is_private():
        problems.append(f"ocp_upi_state_bucket: {bucket.name} does not block all public access. Turn that on.")
    zones = _deployed_zones(cluster, seen.stacks.get("network"))
    if seen.record and seen.launched:
        problems += resume.fixed_changes(seen.record, resume.inputs_of(cluster, seen.site.public_zone_id, {}))
    else:
        offered = site.zones_offering(aws, list(cluster.instance_types.values()))
        zones = zones or site_rules.network_zones(cluster, offered)
        problems += site_rules.offering_problems(cluster, zones if cluster.create_network else seen.site.zones, offered)
        problems += _launch_problems(aws, cluster, seen)
        job.warnings += site_rules.warnings(seen.site)
    if problems:
        raise SlipwayError(
            f"The cluster {cluster.name} cannot be built as described. Nothing was changed.",
            evidence="\n".join(problems),
        )
    masters = seen.stacks.get("control_plane")
    job.values.update(
        # Once there are masters, no bootstrap machine is ever made again.
        past_bootstrap=bool(masters and masters.deployed) and "bootstrap" not in seen.stacks,
        infra_id=seen.record.infra_id if seen.record else "",
        launched=seen.launched,
        cluster=params["cluster"],
        stacks={kind: stack.status for kind, stack in seen.stacks.items()},
        network_parameters=site_rules.network_parameters(cluster, zones) if cluster.create_network else {},
    )


def _deployed_zones(cluster: Cluster, network: Stack | None) -> list[str]:
    """Zones that we chose stay chosen, also when the region gains one."""
    if cluster.zones or not network or not network.deployed:
        return cluster.zones
    return [zone for key, zone in sorted(network.parameters.items()) if key.startswith("Zone") and zone]


def _launch_problems(aws: Aws, cluster: Cluster, seen: Observation) -> list[str]:
    problems = images.instance_type_problems(aws, cluster)
    infra = seen.stacks.get("infra")
    if infra is None or infra.empty:
        zones = [*seen.site.public_zones[:1], *filter(None, [seen.site.private_zone])]
        records = {zone.id: dns.records(aws, zone.id, cluster.domain) for zone in zones}
        problems += site_rules.collisions(cluster, seen.site, records, dns.zones_named(aws, cluster.domain))
    if not cluster.credentials_mode:
        problems.append(CHOOSE_CREDENTIALS)
    if seen.record is None and cluster.credentials_mode != "Manual" and aws.environment()["AWS_SESSION_TOKEN"]:
        problems.append(f"The AWS credentials are temporary, as those of a role or of SSO are. {TEMPORARY_KEYS}")
    if cluster.ami or cluster.ami_tags:
        try:
            images.choose(aws, cluster, cluster.ami)
        except SlipwayError as error:
            problems.append(f"{error.what} {error.remedy}")
    return problems
