"""Who founds, who joins and who stays: from what was observed, never from a host's place in the inventory."""

from __future__ import annotations

from collections import defaultdict

from . import _workers_only
from ._cluster import Cluster
from ._hosts import Host
from ._membership import EtcdView
from ._problems import Problems, listed
from ._quorum import may_join
from ._restoring import has_record, record_of


def etcd_views(cluster: Cluster) -> dict[str, EtcdView]:
    return {host.node_ip: host.member.etcd for host in cluster.servers if host.member.etcd}


def assign_intents(cluster: Cluster, problems: Problems) -> dict[str, str]:
    """Set the lead and each host's intent. Returns the hosts that must be left out, with the reason."""
    left_out = {host.name: host.unknown for host in cluster.hosts.values() if host.unknown and host.in_limit}
    if not _is_one_cluster(cluster, problems):
        return left_out
    if cluster.has_only_workers:
        return _workers_only.assign_intents(cluster, problems)
    members = [host for host in cluster.servers if host.member.joined]
    if cluster.restore:
        cluster.lead = cluster.restore.lead
    elif members:
        # Sorting is stable, so the choice is the same on every run while nothing changes.
        cluster.lead = min(members, key=lambda host: (not host.member.serving, not has_record(host), not host.in_limit))
        if not (cluster.lead.member.serving or cluster.lead.in_limit):
            problems.error("no server's API answers, and these are outside --limit. Run without it.", cluster.lead.name)
    elif cluster.grows:
        problems.error(
            "No server that could be observed is a member of a cluster, and add_nodes.yml founds none. "
            "List the cluster's servers, or build a new one with site.yml."
        )
    else:
        cluster.lead = _founder(cluster, problems)
        for host in cluster.hosts.values() if cluster.lead else ():
            for obstacle in host.against_founding:
                problems.error(obstacle, host.name)
    if cluster.lead is None:
        return left_out

    for host in cluster.hosts.values():
        if not (host.in_limit and host.seen):
            continue
        if host.member.role not in ("", host.role):
            problems.error(
                f"runs as {host.member.role}, but the inventory says {host.role}. Move it back, or reset it first.",
                host.name,
            )
        elif host.member.joined:
            host.intent = "keep"
        elif host is cluster.lead:
            host.intent = "found"
        elif not (obstacle := _admit(cluster, host)):
            continue
        elif host.is_server:
            problems.error(obstacle, host.name)
        else:
            left_out[host.name] = obstacle

    joining = [host for host in cluster.servers if host.joins]
    views = etcd_views(cluster)
    # A member that is only stopped is started first, and the gate asks again before each join.
    reviving = not cluster.grows and any(host.intent == "keep" and not host.member.serving for host in members)
    newcomers = {address for host in joining for address in cluster.addresses_of(host)}
    if joining and views and not reviving and (refusal := may_join(newcomers, views).refusal):
        problems.error(f"cannot join: {refusal}", *(host.name for host in joining))
    return left_out


def _is_one_cluster(cluster: Cluster, problems: Problems) -> bool:
    by_identity = defaultdict(list)
    for host in cluster.hosts.values():
        if host.member.cluster:
            by_identity[host.member.cluster].append(host.name)
    if len(by_identity) > 1:
        who = "; ".join(f"{listed(names)} to {identity[:12]}" for identity, names in by_identity.items())
        problems.error(
            f"The hosts belong to different clusters, told apart by their CA: {who}. "
            "Take the strangers out of the inventory, or reset them."
        )
    return len(by_identity) <= 1


def _founder(cluster: Cluster, problems: Problems) -> Host | None:
    """Unknown is not empty: any doubt, and nothing is founded."""
    servers = cluster.servers
    # A restore that was cut off has been refused already, and the remedies below would be the wrong ones.
    if any(record and not record["serving"] for record in map(record_of, servers)):
        return None
    begun = [host for host in servers if host.member.unfinished == "found"]
    bound = [
        host
        for host in cluster.hosts.values()
        if host not in begun and (host.member.cluster or host.member.unfinished == "join")
    ]
    candidates = [host for host in begun or servers if host.in_limit]
    if unknown := [host for host in servers if not host.seen]:
        for host in unknown:
            problems.error(
                f"its state is unknown, and no other server is a member, so no cluster is founded. {host.unknown}",
                host.name,
            )
    elif bound:
        identity = next((host.member.cluster[:12] for host in bound if host.member.cluster), "that was being joined")
        problems.error(
            f"belongs to a cluster ({identity}) of which no server ({listed(host.name for host in servers)}) is a "
            "member, so none is founded. List that cluster's servers, or reset these hosts.",
            *(host.name for host in bound),
        )
    elif len(begun) > 1:
        problems.error("each began to found a cluster. Reset all but one.", *(host.name for host in begun))
    elif any(host.seen.get("endpoint_answers") for host in servers) and not any(host.member.cluster for host in begun):
        problems.error(
            f"An API already answers at {cluster.api_url}, but no server of the inventory is its member, so no cluster "
            "is founded. List that cluster's servers, or choose another address."
        )
    elif not candidates:
        problems.error("No cluster exists yet, and the server that would found it is outside --limit. Run without it.")
    else:
        # Where the endpoint is a server's own address, only that server can found.
        return min(candidates, key=lambda host: not cluster.endpoint or cluster.endpoint[0] not in host.node_ips)
    return None


def _admit(cluster: Cluster, host: Host) -> str:
    """Set a newcomer's intent, or say why it cannot join."""
    node = cluster.nodes.get(host.node_name)
    in_etcd = any(member.address == host.node_ip for view in etcd_views(cluster).values() for member in view.members)
    if host.member.unfinished == "found":
        return "began to found a cluster of its own. Reset it, and it will join this one."
    # A restore has brought its Node back, as it was.
    if host.member.unfinished or not (in_etcd or (node and not cluster.follows_restore)):
        host.intent = "join"
        return ""
    same_place = not node or host.node_ip in node["addresses"]
    if node and node["ready"] and not same_place:
        return (
            f"a running node at {listed(node['addresses'])} is already named {host.node_name}. Set slipway_node_name."
        )
    # An empty server at a member's own address has provably lost that member's data.
    if (host.is_server and same_place) or host.vars["slipway_replace_stale_node"]:
        host.intent = "replace"
        return ""
    return (
        f"it is empty, but the cluster still has a stale Node {host.node_name}, and on k3s its node password. "
        "If the host was wiped, run with -e slipway_replace_stale_node=true to replace them."
    )
