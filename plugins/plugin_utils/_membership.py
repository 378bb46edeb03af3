"""What a host is in a cluster and in its etcd, as observed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ._version import Version


@dataclass(frozen=True)
class EtcdMember:
    name: str
    address: str
    learner: bool = False


@dataclass(frozen=True)
class EtcdView:
    """What one server's own etcd says."""

    # It accepts connections.
    running: bool
    # It has a leader and a quorum.
    healthy: bool
    members: tuple[EtcdMember, ...] = ()
    # Its database has reached the quota, and takes no more writes.
    full: bool = False

    @classmethod
    def of(cls, seen: dict[str, Any] | None) -> EtcdView | None:
        members = tuple(EtcdMember(**each) for each in seen["members"]) if seen else ()
        return cls(seen["running"], seen["healthy"], members, seen.get("full", False)) if seen else None


@dataclass(frozen=True)
class Membership:
    """A host's part in a cluster, as observed. The default is an empty host."""

    # The SHA-256 of the cluster's CA certificate, in PEM.
    cluster: str = ""
    role: str = ""
    # A first start that was begun and not finished.
    unfinished: Literal["", "found", "join"] = ""
    node_name: str = ""
    node_ips: tuple[str, ...] = ()
    version: Version | None = None
    # Of an upgrade that was cut off or failed: the version that it began at.
    previous_version: Version | None = None
    # The API address that it uses: host and port.
    endpoint: tuple[str, int] | None = None
    # Servers only. `etcd` is None where the server runs none; `nodes` holds `_kube.nodes.summary` by name.
    serving: bool = False
    etcd: EtcdView | None = None
    nodes: dict[str, dict[str, Any]] | None = None

    @property
    def joined(self) -> bool:
        return bool(self.cluster) and not self.unfinished


def is_server_node(node: Mapping[str, Any]) -> bool:
    """For one of `Membership.nodes` that no observed host answers for."""
    return "node-role.kubernetes.io/control-plane" in node["marks"]["labels"]
