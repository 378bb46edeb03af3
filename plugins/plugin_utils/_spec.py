"""The cluster: what the inventory wants of it, then also what was observed and decided."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Union

from ..module_utils._host.net import url_host
from ..module_utils._host.wanted import Survey
from ..module_utils._snapshot import archive, store
from ._downloads import Artifact, Cache

Network = Union[ipaddress.IPv4Network, ipaddress.IPv6Network]


class Version(NamedTuple):
    major: int
    minor: int
    patch: int
    suffix: str = ""

    @classmethod
    def parse(cls, text: str) -> Version | None:
        found = re.fullmatch(r"v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})([-+][\w.+-]+)?", text.strip().lower(), re.ASCII)
        return cls(int(found[1]), int(found[2]), int(found[3]), found[4] or "") if found else None

    def __str__(self) -> str:
        return f"v{self.major}.{self.minor}.{self.patch}{self.suffix}"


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

    @classmethod
    def of(cls, seen: dict[str, Any] | None) -> EtcdView | None:
        members = tuple(EtcdMember(**each) for each in seen["members"]) if seen else ()
        return cls(seen["running"], seen["healthy"], members) if seen else None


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


@dataclass(eq=False)
class Host:
    name: str
    # "server" or "agent"; empty for a host that is no node, and for a role that runs alone.
    role: str
    # Every variable of the roles in use, typed, with defaults. One that still needs facts has its default.
    vars: dict[str, Any]
    deferred: dict[str, str] = field(default_factory=dict)
    against_founding: tuple[str, ...] = ()
    # Listed as a worker, if also as a server.
    worker: bool = False
    # Which of the components' own groups it is in, such as `etcd`. A host may be in those alone, and be no node.
    groups: frozenset[str] = frozenset()
    is_node: bool = True
    in_limit: bool = True
    # ansible_host or the host's name, where that is an address.
    reached_at: str = ""
    node_name: str = ""
    # One for each address family, the primary first. Before Observe, possibly none.
    node_ips: tuple[str, ...] = ()

    # After Observe: what host_info returned, or else why not.
    seen: dict[str, Any] = field(default_factory=dict)
    unknown: str = ""
    member: Membership = Membership()
    # The settings that it had before it was adopted, and that the inventory lacks. Their shape is the distribution's.
    inherited: dict[str, Any] = field(default_factory=dict)
    # After Decide. "replace" is a join that must first clear away the host's former self.
    intent: Literal["", "found", "join", "replace", "keep", "leave"] = ""

    @property
    def is_server(self) -> bool:
        return self.role == "server"

    @property
    def is_new(self) -> bool:
        """After Decide: this run makes it a node or, if it is none, gives it its first service."""
        if self.is_node:
            return self.intent in ("found", "join", "replace")
        return bool(self.intent) and not self.seen["services"]

    @property
    def node_ip(self) -> str:
        return self.node_ips[0] if self.node_ips else ""

    @property
    def architecture(self) -> str:
        """As Go names it: amd64, arm64 or arm."""
        return str(self.seen.get("architecture", ""))

    def imagined(self, architecture: str) -> Host:
        """An empty machine with this host's variables, of which nothing else is known."""
        return replace(self, seen={"architecture": architecture})

    def survey(self, service: str) -> Survey:
        return Survey(**self.seen.get("services", {}).get(service, {}))

    def link_of(self, address: str) -> tuple[str, Network] | None:
        """The interface, and its subnet, on which this host reaches `address` directly."""
        wanted = ipaddress.ip_address(address)
        links = [(name, ipaddress.ip_interface(cidr)) for cidr, name in self.seen.get("addresses", {}).items()]
        reaching = [(name, link.network) for name, link in links if wanted in link.network]
        return min(reaching, key=lambda link: link[1].num_addresses == 1, default=None)

    def artifact(self, release: str, url: str, checksum_url: str, member: str | None = None) -> Artifact:
        return Artifact(
            release, url, checksum_url, str(self.vars["slipway_checksums"].get(release, "")).strip(), member
        )


@dataclass
class ExternalEtcd:
    """Empty until Decide."""

    # The member that is asked for the CA and for snapshots. None where etcd is not ours, or no member answers.
    lead: Host | None = None
    # For the hosts that are worked on. They mean for etcd what `Host.intent` means for the cluster.
    intents: dict[str, str] = field(default_factory=dict)
    # Addresses: of the members that are removed, and of those that have yet to be promoted.
    leaving: list[str] = field(default_factory=list)
    learners: list[str] = field(default_factory=list)
    # The URLs of the voters that there will be once etcd's waves are over, sorted.
    endpoints: list[str] = field(default_factory=list)


class Snapshot(NamedTuple):
    """A verified archive on the controller."""

    path: Path
    manifest: archive.Manifest

    @property
    def about(self) -> archive.About:
        return self.manifest.about


@dataclass(frozen=True)
class Restore:
    """What this run puts in place of the servers' data."""

    # The server that is started first, alone.
    lead: Host
    # The directory on each host that its data is moved to.
    aside: str
    # The verified archive on the controller, what it is of, and the names of its files.
    path: Path | None = None
    about: archive.About | None = None
    names: tuple[str, ...] = ()
    # Or else, the member of etcd whose own data is kept.
    survivor: Host | None = None
    # Tells it from another restore.
    source: str = ""


@dataclass
class Cluster:
    # Empty for a role that runs alone.
    distribution: str
    # The nodes.
    hosts: dict[str, Host]
    # Use this for the variables that are the same for the whole cluster.
    vars: dict[str, Any]
    # The roles whose components take part.
    roles: tuple[str, ...] = ()
    # Where a relative path of the user's is looked for.
    search_path: tuple[str, ...] = ()
    # From the run's purpose, in Decide: whether it applies pending changes; only those that new hosts require;
    # and whether it renews the certificates that are due.
    converges: bool = True
    grows: bool = False
    renews: bool = False
    rotates_token: bool = False
    # The one that slipway_restore_from names.
    snapshot: Snapshot | None = None
    # In a run that replaces the data; and whether this one finishes such a run, or is one.
    restore: Restore | None = None
    follows_restore: bool = False
    # The time, for the names of snapshots.
    stamp: str = field(default_factory=store.stamp)
    # The hosts that serve the cluster without being nodes.
    non_nodes: dict[str, Host] = field(default_factory=dict)
    # In Decide: those that this run removes, which are then neither of the above. Some may be in no inventory.
    leaving: list[Host] = field(default_factory=list)

    # From the distribution. After Observe, a version that was not given is the one that runs.
    version: Version | None = None
    pod_ranges: tuple[Network, ...] = ()
    service_ranges: tuple[Network, ...] = ()
    domain: str = "cluster.local"
    # The port of each server's own API.
    api_port: int = 6443
    # Whether anything will make nodes Ready.
    has_cni: bool = True
    pause_image: str = ""

    # Host and port of the API for all. Before Observe, possibly unknown.
    endpoint: tuple[str, int] | None = None
    # None where the servers run their own.
    etcd: ExternalEtcd | None = None
    # After Decide: the server that API steps run on and that newcomers join.
    lead: Host | None = None
    api_access: dict[str, Any] = field(default_factory=dict)
    # After Observe: the registries that nodes are to trust.
    registries: list[ImageRegistry] = field(default_factory=list)
    # The user's manifests, loaded.
    manifests: list[Manifest] = field(default_factory=list)
    # The user's charts, packaged, by namespace/name.
    charts: dict[str, bytes] = field(default_factory=dict)
    # The objects of the components' own manifests, by release.
    fetched: dict[str, list[dict[str, Any]]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.vars["slipway_cluster_name"])

    @property
    def machines(self) -> dict[str, Host]:
        """Every host, node or not."""
        return {**self.hosts, **self.non_nodes}

    @cached_property
    def named_to_add(self) -> frozenset[str]:
        """In lower case."""
        return frozenset(" ".join(self.vars["add_nodes"]).lower().split())

    @cached_property
    def named_to_remove(self) -> frozenset[str]:
        """Likewise."""
        return frozenset(" ".join(self.vars["remove_nodes"]).lower().split())

    def set_apart(self, leaving: list[Host]) -> None:
        self.leaving = leaving
        for host in leaving:
            host.intent = "leave"
        self.hosts = {name: host for name, host in self.hosts.items() if host not in leaving}
        self.non_nodes = {name: host for name, host in self.non_nodes.items() if host not in leaving}
        self.lead = next((host for host in self.servers if host.member.joined), None)
        vars(self).pop("_in_any_group", None)

    @cached_property
    def leaving_addresses(self) -> frozenset[str]:
        """Only once they are set apart."""
        return frozenset(address for host in self.leaving for address in host.node_ips)

    def can_drain(self, host: Host) -> bool:
        """Pods cannot leave a node that is down, and have nowhere to go from the only one."""
        return len(self.nodes) > 1 and bool(self.nodes.get(host.node_name, {}).get("ready"))

    @property
    def changes_members(self) -> bool:
        """Whether this run brings the hosts that have joined to what the inventory says."""
        return self.converges and not self.grows

    def adds(self, host: Host) -> bool:
        """Whether this run may add the host to the cluster, or to one of its groups."""
        return host.in_limit and (not (self.grows and self.named_to_add) or host.name.lower() in self.named_to_add)

    def in_group(self, group: str) -> list[Host]:
        return [host for host in self._in_any_group if group in host.groups]

    @cached_property
    def _in_any_group(self) -> list[Host]:
        return [host for host in self.machines.values() if host.groups]

    @property
    def servers(self) -> list[Host]:
        return [host for host in self.hosts.values() if host.is_server]

    @property
    def has_only_workers(self) -> bool:
        """The inventory lists none of the servers, and so there is never a lead."""
        return bool(self.distribution) and not any(host.is_server for host in self.hosts.values())

    @property
    def api_url(self) -> str:
        return f"https://{url_host(self.endpoint[0])}:{self.endpoint[1]}" if self.endpoint else ""

    @property
    def nodes(self) -> dict[str, dict[str, Any]]:
        """The Nodes that the API lists; none while no server answers."""
        return (self.lead and self.lead.member.nodes) or {}

    def addresses_of(self, host: Host) -> list[str]:
        """Its own and, if it replaces a stale Node, that one's."""
        former = self.nodes.get(host.node_name, {}).get("addresses", []) if host.intent == "replace" else []
        return list(dict.fromkeys([*host.node_ips, *former]))

    @cached_property
    def node_subnets(self) -> list[str]:
        """Of the hosts that were observed. Only for steps: before them, addresses are not settled."""
        links = ((host.link_of(ip), ip) for host in self.machines.values() if host.seen for ip in host.node_ips)
        return sorted({str(link[1] if link else ipaddress.ip_network(ip)) for link, ip in links})

    @cached_property
    def new_addresses(self) -> list[str]:
        """Of the hosts that are new. Likewise only for steps."""
        return [address for host in self.machines.values() if host.is_new for address in host.node_ips]

    @property
    def has_metallb(self) -> bool:
        """Whether MetalLB owns LoadBalancer Services. Once we have installed it, it does so even with no pool."""
        states = (str(pool.get("state")).strip().lower() for pool in self.vars.get("metallb_pools", ()))
        found = (host.seen.get("metallb") for host in self.hosts.values() if host.role != "agent")
        return any(state != "absent" for state in states) or any(each and each["ours"] for each in found)

    @property
    def cache(self) -> Cache:
        return Cache(Path(self.vars["slipway_artifacts"]).expanduser(), self.vars["slipway_offline"])

    @property
    def kubeconfig_path(self) -> Path:
        return Path(self.vars["slipway_kubeconfig"] or f"~/.kube/{self.name}.yaml").expanduser().absolute()


@dataclass(frozen=True)
class ImageRegistry:
    host: str
    # As an image's name starts.
    address: str
    # The CA's certificate; empty if this run is yet to make it.
    authority: str
    username: str = ""
    password: str = field(default="", repr=False)


@dataclass(frozen=True)
class Manifest:
    objects: list[dict[str, Any]]
    cni: bool = False
    present: bool = True
