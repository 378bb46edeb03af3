"""Which version a cluster runs, and which changes of it Kubernetes allows."""

from __future__ import annotations

from ._problems import Problems
from ._spec import Cluster, Version

# Minor versions by which a kubelet may trail its API server.
_KUBELET_LAG = 3


def parse_version(variable: str, text: str | None, problems: Problems, *hosts: str) -> Version | None:
    version = Version.parse(text) if text else None
    if text and not version:
        problems.error(f"{variable} {text!r} is not a whole version. Give all three numbers, as in 1.2.3.", *hosts)
    return version


def running_version(cluster: Cluster) -> Version | None:
    """The newest among the servers, so that an upgrade which was cut off is finished."""
    return max((host.member.version for host in cluster.servers if host.member.version), default=None)


def check_version_change(cluster: Cluster, variable: str, problems: Problems) -> None:
    wanted = cluster.version
    if wanted is None:
        return
    servers = [host for host in cluster.servers if host.member.version]
    for host in cluster.hosts.values():
        runs = host.member.version
        if runs is None or runs == wanted:
            continue
        if runs[:3] > wanted[:3]:
            remedy = f"Set it to {runs} or later." if host.is_server else f"Upgrade the servers to {runs}, or reset it."
            problems.error(f"runs {runs}, and {variable} {wanted} would be a downgrade. {remedy}", host.name)
        elif wanted.minor - runs.minor > (1 if host.is_server else _KUBELET_LAG):
            steps = ", then ".join(f"v{wanted.major}.{minor}" for minor in range(runs.minor + 1, wanted.minor + 1))
            problems.error(
                f"runs {runs}, and {variable} {wanted} would skip a minor version. "
                f"Run once for the latest patch of each: {steps}.",
                host.name,
            )
    behind = [host for host in servers if host.member.version and host.member.version[:2] < wanted[:2]]
    stays_behind = [host.name for host in behind if not host.intent]
    followers = (host.intent and not (host.is_server and host.intent == "keep") for host in cluster.hosts.values())
    if stays_behind and any(followers):
        problems.error(
            f"must reach {wanted} before a worker or a newcomer does. Upgrade the servers first.", *stays_behind
        )
    if behind and (wiped := [host.name for host in cluster.servers if host.intent == "replace"]):
        problems.error(f"must rejoin before the others can be upgraded. Run once with {variable} as it was.", *wiped)
