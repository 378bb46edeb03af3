"""How renew_certs.yml narrows a run: members only, and no change but to their certificates. Pure."""

from __future__ import annotations

from collections.abc import Collection

from ._component import ApiWave, ForSurvivors, Step, api_step
from ._problems import Problems
from ._spec import Cluster


def narrow_to_members(cluster: Cluster, problems: Problems) -> None:
    """Whoever has yet to join is treated as outside --limit."""
    if not any(host.member.joined for host in cluster.servers):
        problems.error("No server that answers is in a cluster, so there is nothing to renew. site.yml builds one.")
        return
    for host in cluster.hosts.values():
        if host.in_limit and host.seen and not host.member.joined:
            host.in_limit = False
            problems.warn("is not in the cluster yet, and is left alone.", host.name)
    if not any(host.in_limit for host in cluster.machines.values()):
        problems.error("No host within --limit is in the cluster, so there is nothing to renew.")


def refuse_a_silent_api(cluster: Cluster, renewed: Collection[str], problems: Problems) -> None:
    """Unless a renewal may be its cure. The kubeconfigs are written with the endpoint, so that must answer too."""
    if cluster.lead and cluster.lead.member.serving:
        if not cluster.lead.seen.get("endpoint_answers", True):
            problems.error(f"The API does not answer at {cluster.api_url}. If that address is new, run site.yml first.")
    elif not renewed:
        problems.error("No server's API answers, and no certificate is due. Run site.yml.")


def api_steps(cluster: Cluster, renewed: Collection[str]) -> dict[ApiWave, list[Step]]:
    nodes = ForSurvivors({name: host.node_name for name, host in cluster.hosts.items() if name in renewed})
    health = {"nodes": nodes, "ready": cluster.has_cni, "endpoint": cluster.api_url}
    return {"finish": [api_step(cluster, "kube_health", "wait for the renewed nodes", **health)]}
