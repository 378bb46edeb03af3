"""Asks this host's own etcd, API server and Node, over HTTP: k3s ships no etcdctl, and its kubectl is slow to start."""

from __future__ import annotations

import ipaddress
import json
import ssl
from pathlib import Path
from typing import Any

from .._etcd import client, space
from .._host import files, net
from .._kube.api import Object
from .._kube.nodes import LEASES, shortfall
from .config import setting
from .node import Node
from .tokens import Token


def loopback(node: Node) -> str:
    """k3s goes by the family of the first service range."""
    ranges = setting(node.config, "service-cidr")
    first = (ranges if isinstance(ranges, str) else ranges[0]).split(",")[0]
    return "[::1]" if ipaddress.ip_network(first, strict=False).version == 6 else "127.0.0.1"


def local_url(node: Node) -> str:
    bound = node.config.get("bind-address")
    host = net.url_host(bound) if bound and bound not in ("0.0.0.0", "::") else loopback(node)
    return f"https://{host}:{setting(node.config, 'https-listen-port')}"


def _ask_as(identity: Path, url: str, **limits: Any) -> net.Reply:
    try:
        context = net.tls(ca=f"{identity.parent}/server-ca.crt", certificate=f"{identity}.crt", key=f"{identity}.key")
    except (FileNotFoundError, ssl.SSLError):
        return net.Reply(0, "its certificates are not written yet")
    return net.ask(url, context=context, **limits)


def _etcd_metrics_url(node: Node) -> str:
    return f"http://{loopback(node)}:2381"


def etcd_health(node: Node) -> int:
    """Returns the HTTP status: 503 without quorum, 0 if etcd is down. 200 says nothing about the other members."""
    status = net.ask(f"{_etcd_metrics_url(node)}/{client.HEALTH}").status
    return status or (503 if net.accepts_connections(loopback(node).strip("[]"), 2379) else 0)


def etcd_view(node: Node) -> client.EtcdViewFacts:
    listed, status = etcd_members(node), etcd_health(node)
    more = client.condition(_etcd_metrics_url(node), listed) if status == 200 else {}
    return {"running": status != 0, "healthy": status == 200, "members": client.view_of_members(listed), **more}


def etcd_of(node: Node) -> client.Etcd:
    """Current releases serve etcd's JSON on a port of its own."""
    keys, host = node.data / "server/tls/etcd", loopback(node)
    context = net.tls(ca=f"{keys}/server-ca.crt", certificate=f"{keys}/client.crt", key=f"{keys}/client.key")
    return client.Etcd(f"https://{host}:{2382 if net.accepts_connections(host.strip('[]'), 2382) else 2379}", context)


def etcd_members(node: Node) -> list[dict[str, Any]]:
    """This asks through k3s, since the port that serves etcd's own JSON depends on the release."""
    url = f"{local_url(node)}/db/info"
    reply = net.ask(url, context=net.tls(ca=None))
    # k3s asks for the token unless it is reached on loopback. Only a verified server is told it.
    if reply.status in (401, 403) and (token := node.tokens().get("server")):
        context = net.tls(ca=str(node.data / "server/tls/server-ca.crt"))
        reply = net.ask(url, context=context, headers={"Authorization": token.authorization("server")})
    return list(json.loads(reply.body).get("members") or []) if reply.status == 200 else []


def etcd_name(node: Node) -> str:
    return (files.read_text(node.data / "server/db/etcd/name") or "").strip()


def api_is_ready(node: Node, address: str = "") -> bool:
    """`address` is that of another server."""
    url = f"https://{net.url_host(address)}:{setting(node.config, 'https-listen-port')}" if address else local_url(node)
    return _ask_as(node.data / "server/tls/client-admin", f"{url}/readyz").status == 200


def nodes(node: Node) -> list[Object] | None:
    """Returns every Node, or None if this server's API is not ready."""
    if not api_is_ready(node):
        return None
    url = f"{local_url(node)}/api/v1/nodes"
    listing = _object_in(_ask_as(node.data / "server/tls/client-admin", url, timeout=15, most_bytes=None))
    return listing["items"] if listing else None


def _kubelet_url(node: Node) -> str:
    return net.server_in(files.read_text(node.data / "agent/kubelet.kubeconfig") or "")


def accepts_agent(node: Node, token: Token) -> bool:
    headers = {"Authorization": token.authorization("node")}
    context = net.tls(ca=str(node.data / "agent/server-ca.crt"))
    return net.ask(f"{_kubelet_url(node)}/v1-k3s/config", context=context, headers=headers).status == 200


def awaited(node: Node, *, since: float, ready: bool) -> str | None:
    """Returns what this host still lacks after a start at `since`."""
    if not node.role:
        return "k3s to join the cluster"
    if node.datastore == "etcd":
        if etcd_health(node) != 200:
            return "etcd to have a quorum"
        if not any(one.get("name") == etcd_name(node) and not one.get("isLearner") for one in etcd_members(node)):
            return "etcd to make this server a voter"
        # No Node can report in until the other servers have a larger quota too.
        if not space.takes_writes(etcd_of(node), _etcd_metrics_url(node)):
            return None
    if node.role == "server" and not api_is_ready(node):
        return "the API server to be ready"
    return awaited_of_node(node, since=since, ready=ready)


def _object_in(reply: net.Reply) -> Object | None:
    return json.loads(reply.body) if reply.status == 200 else None


def awaited_of_node(node: Node, *, since: float, ready: bool) -> str | None:
    """Returns what the Node alone still lacks. This only reads, so it also works while etcd is full."""
    if not (url := _kubelet_url(node)):
        return "the kubelet to start"
    reply = _ask_as(node.data / "agent/client-kubelet", f"{url}/api/v1/nodes/{node.name}")
    if reply.status not in (200, 404):
        return f"the API to show node {node.name} ({reply.status or reply.body})"

    def lease() -> Object | None:
        path = f"/apis/coordination.k8s.io/v1/namespaces/{LEASES}/leases/{node.name}"
        return _object_in(_ask_as(node.data / "agent/client-kubelet", url + path))

    return shortfall(node.name, _object_in(reply), ready=ready, since=since, lease=lease)
