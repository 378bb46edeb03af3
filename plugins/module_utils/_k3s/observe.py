"""Observes k3s on this host. It reports digests of tokens, never tokens."""

from __future__ import annotations

import itertools
import time
from pathlib import Path
from typing import TypedDict

from .._encryption.keyring import KeyFacts
from .._etcd.client import EtcdViewFacts
from .._host import files, permissions, state, systemd
from .._host.certificates import CertificateFacts
from .._kube.nodes import NodeSummary, summary
from . import boot, certificates, database, foreign, health, key_file, layout, membership, node, selinux, token_history
from .config import setting
from .node import Node
from .rules import MemberIdentity
from .tokens import Passwords, Token


class _ServerFacts(TypedDict, total=False):
    etcd: EtcdViewFacts | None
    tombstone: bool
    nodes: dict[str, NodeSummary] | None
    # Both are by the token's user. An agent reports `digests` too.
    digests: dict[str, str]
    rotating_to: dict[str, str]
    has_weak_token: bool
    # The path and the age of the newest snapshot that k3s took by itself: a pair, which JSON makes a list.
    snapshots: list[tuple[str, float]]
    names: list[str]
    flannel_backend: str
    metallb_manifests: list[str]
    follows_cluster: bool
    open_files: list[str]


class K3sMember(MemberIdentity, _ServerFacts, total=False):
    cluster_id: str
    ca_hash: str
    certificates: list[CertificateFacts]
    version: str
    version_before: str
    node_ips: list[str]
    joined_through: str


class K3sFacts(TypedDict, total=False):
    running: bool
    founding: bool
    first_start_left: bool
    real_tools: list[str]
    adopted: bool
    others_flags: dict[str, list[str]]
    selinux: bool
    selinux_policy: bool
    ostree: bool
    boot_command_line: str
    # A server's etcd-snapshot-dir, if it does not exist.
    lacking_snapshot_directory: str
    encryption: KeyFacts
    member: K3sMember | None
    former: node.FormerMember | None
    # Further fact requests, whose answers hold secrets.
    discreet_questions: dict[str, dict[str, str]]
    # The planner keeps the member here once a restore has set its data aside.
    before_restore: K3sMember


def _nodes(found: Node) -> dict[str, NodeSummary] | None:
    """A server whose kubectl lacks its kubeconfig must not be taken for one that can act for the cluster."""
    items = health.nodes(found) if Path(setting(found.config, "write-kubeconfig")).exists() else None
    return None if items is None else {item["metadata"]["name"]: summary(item) for item in items}


def _deploying(found: Node, word: str) -> list[str]:
    """Returns the manifests with this word that k3s applies at every start."""
    paths = (path for path in (found.data / "server/manifests").rglob("*") if path.suffix in (".yaml", ".yml", ".json"))
    applied = (path for path in paths if path.is_file() and not Path(f"{path}.skip").exists())
    return sorted(str(path) for path in applied if word in (files.read_lossy(path) or ""))


def _newest_snapshot(found: Node) -> list[tuple[str, float]]:
    """Returns the path and the age of the newest snapshot that k3s took by itself."""
    whole = (path for path in found.snapshot_directory.glob("*-[0-9]*") if path.suffix != ".part")
    written = sorted(((path.stat().st_mtime, path) for path in whole if path.is_file()), reverse=True)
    ours = ((moment, path) for moment, path in written if database.may_be_of(path, found.cluster_id))
    return [(str(path), max(time.time() - moment, 0)) for moment, path in itertools.islice(ours, 1)]


def _digests(found: Node, passwords: Passwords) -> dict[str, str]:
    return {user: Token(password).digest(found.cluster_id) for user, password in passwords.items()}


def _of_server(found: Node) -> _ServerFacts:
    return {
        "etcd": health.etcd_view(found) if found.datastore == "etcd" else None,
        "tombstone": (found.data / "server/db/etcd/tombstone").exists(),
        "nodes": _nodes(found),
        "digests": _digests(found, found.passwords()),
        "rotating_to": _digests(found, token_history.coming()),
        "has_weak_token": any(token.weakness for token in found.tokens().values()),
        "snapshots": _newest_snapshot(found),
        "names": setting(found.config, "tls-san") or [],
        "flannel_backend": setting(found.config, "flannel-backend"),
        "metallb_manifests": _deploying(found, "metallb.io"),
        "open_files": permissions.open_to_others(found.server_certificates),
        "follows_cluster": membership.of_member(found) == layout.read(layout.MEMBERSHIP),
    }


def observe(*, program: str, data_dir: str) -> K3sFacts:
    found, existing = node.find(data_dir), foreign.find()
    binary = (existing and existing.program) or program
    units = (layout.RESET_UNIT, layout.FIRST_START_UNIT, *layout.UNITS.values())
    busy = systemd.running(units)
    seen: K3sFacts = {
        "running": bool(busy),
        "founding": layout.FIRST_START_UNIT in busy and not found.role and "server" not in found.config,
        "first_start_left": Path(layout.FIRST_START).exists(),
        "real_tools": node.real_tools(),
        "adopted": bool(existing) or state.path_of("adopted", layout.SERVICE).exists(),
        # Those of a host to adopt are inherited, or dropped.
        "others_flags": {} if existing else layout.others_flags(),
        "selinux": files.selinux_enabled(),
        "selinux_policy": selinux.has_policy(),
        "ostree": Path("/run/ostree-booted").exists(),
        "boot_command_line": boot.command_line_file(),
        "encryption": key_file.observe(found),
        "member": None,
        "former": node.former(found),
    }
    if existing or foreign.Disk(before_change=True).read_any(layout.INHERITED):
        seen["discreet_questions"] = {"k3s_inherited": {}}
    if found.role == "server" and "etcd-snapshot-dir" in found.config and not found.snapshot_directory.is_dir():
        seen["lacking_snapshot_directory"] = found.config["etcd-snapshot-dir"]
    if found.role:
        addresses, token = found.config.get("node-ip") or [], membership.stored("token")
        of_server = _of_server(found) if found.role == "server" else {}
        seen["member"] = {
            **node.facts(found),
            "cluster_id": found.cluster_id,
            "ca_hash": found.ca_hash,
            "certificates": [each.facts() for each in certificates.of_node(found)],
            "version": node.version_of(binary),
            "version_before": node.version_before(binary),
            "node_ips": addresses.split(",") if isinstance(addresses, str) else addresses,
            "joined_through": found.config.get("server", ""),
            "digests": {"node": token.digest(found.cluster_id)} if token else {},
            **of_server,
        }
    return seen
