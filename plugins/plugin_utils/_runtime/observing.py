"""Works out what each host is asked, and takes down the answers."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from ...module_utils._facts import FactRequests
from ...module_utils._host.errors import SlipwayError
from .._components.addons.manifest_files import has_templates
from .._components.shared import snapshotting, user_files
from .._inventory.building import cluster_of
from .._model.cluster import Cluster
from .._model.component import distribution_of, local_access, working_on
from .._model.host import Host, Observation
from .._planner import serving_certificates
from .._planner.decide import with_observations
from .._planner.operation import Operation
from .._values.problems import Problems, listed
from . import state

ONE_CONDITION = "A `when` on a role or an import must be the same for all hosts. Choose hosts with `hosts` or --limit."
_WORKERS_BESIDE_A_LONE_SERVER = 3


def _requests(cluster: Cluster, host: Host, operation: Operation) -> FactRequests:
    requests: FactRequests = {}
    for part in working_on(cluster, host):
        requests |= part.fact_requests(cluster, host)
    requests |= snapshotting.fact_requests(cluster, host)
    if host.is_server:
        requests |= serving_certificates.fact_requests(cluster, host)
    # One server is asked, even with nothing listed, since the last entry may have been dropped.
    if operation.loads_charts and host.is_server and host is cluster.servers[0]:
        requests["addons"] = local_access(cluster, host)
    if operation.saves_kubeconfig and host.is_server:
        requests["admin_certificate"] = {"kubeconfig": local_access(cluster, host)["kubeconfig"] or ""}
    requests |= operation.fact_requests(cluster, host)
    if operation.converges and not operation.only_looks:
        requests["settings"] = {"also": distribution_of(cluster).plain_settings if host.is_server else ()}
    if host.is_server and cluster.endpoint:
        requests["endpoint_answers"] = {"url": cluster.api_url}
    if cluster.has_only_workers:
        requests["endpoint"] = {"url": cluster.api_url}
    return requests


def prepare(cluster: Cluster, operation: Operation) -> None:
    machines = cluster.machines.values()
    renders_facts = (
        any(host.deferred for host in machines) or has_templates(cluster) or user_files.has_templates(cluster)
    )
    for host in machines:
        requests = _requests(cluster, host, operation)
        # Only if a template may want it: where DNS is broken, the lookup takes many seconds.
        if renders_facts:
            requests["fqdn"] = {}
        distribution = distribution_of(cluster) if host.is_server else None
        server = (distribution.fact_requests(cluster, host), distribution, host) if distribution else None
        state.probes.put(host.name, state.Probe(requests, host.vars.slipway_observe_timeout, server))
    inside, outside = (
        [host.name for host in machines if host.in_limit],
        [host for host in machines if not host.in_limit],
    )
    # A template may want any host's facts.
    unaffected = [] if renders_facts else operation.unaffected(cluster)
    targets = replace(
        state.targets.get(),
        observe=inside,
        first_look=sorted(set(inside) - set(unaffected)) if unaffected else [],
        unaffected=unaffected,
        other_servers=[host.name for host in outside if host.is_server or host.groups],
        other_workers=[host.name for host in outside if not (host.is_server or host.groups)],
    )
    state.targets.put(targets)


def other_workers() -> Sequence[str]:
    """Return the workers outside --limit that are observed, since the servers cannot vouch for the cluster."""
    workers, servers = state.targets.get().other_workers, state.memberships.all().values()
    joined = sum(bool(member and member.joined) for member in servers)
    # A lone server may be another cluster's, at a mistyped address, which only the workers would show.
    if joined == 1:
        return workers[:_WORKERS_BESIDE_A_LONE_SERVER]
    # Where a cluster might be bootstrapped, none of them may belong to an earlier one.
    return [] if joined or None in servers else workers


def account_for_all(request: state.Request, present: Collection[str]) -> None:
    """A host that was never asked must not pass for one that has nothing to say. `present` are those in the play."""
    asked = state.observations.all()
    missed = [name for name in request.inventory.in_limit if name not in asked and state.probes.get(name)]
    # A role that runs alone knows no cluster, so its hosts do not depend on each other.
    if (skipped := sorted(set(missed).intersection(present))) and request.inventory.layout:
        raise SlipwayError(f"A condition has kept {listed(skipped)} from being observed.", remedy=ONE_CONDITION)
    for name in set(missed).difference(present):
        state.observations.put(name, Observation({}, "Ansible could not observe it; see above."))


def observed_cluster(request: state.Request, problems: Problems) -> Cluster:
    cluster = cluster_of(request.inventory, problems)
    cluster = replace(cluster, tags=request.tags, by_role=request.by_role, has_limit=request.has_limit)
    return with_observations(cluster, state.observations.all())
