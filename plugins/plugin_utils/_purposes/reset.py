"""reset.yml: what must hold before hosts are emptied. It observes none."""

from __future__ import annotations

from .._cluster import Cluster
from .._problems import Problems
from .._report import headline
from .purpose import Purpose, require_confirmation


class Reset(Purpose):
    not_for_openshift = "playbooks/openshift_destroy.yml removes those."

    def check(self, cluster: Cluster, problems: Problems) -> None:
        require_confirmation(cluster, problems, f"This destroys {headline(cluster)} and its data.")
        _protect_quorum(cluster, problems)


def _protect_quorum(cluster: Cluster, problems: Problems) -> None:
    """A server that is reset stays a member of etcd until it rejoins."""
    external = cluster.in_group("etcd") if cluster.etcd else []
    # Unobserved, a cluster that lists only control planes under etcd may be either kind.
    is_apart = external and (cluster.vars["etcd_mode"] or not all(host.is_server for host in external))
    staying = [host.name for host in (*cluster.servers, *external) if not host.in_limit]
    for voters in filter(None, (external, [] if is_apart else cluster.servers)):
        if staying and sum(not host.in_limit for host in voters) <= len(voters) // 2:
            problems.error("would be left without a quorum. Reset fewer servers, or all of them.", *staying)
