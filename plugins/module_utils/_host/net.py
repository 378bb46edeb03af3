"""Probes the cluster's own services over HTTP, never through a proxy."""

from __future__ import annotations

import http.client
import re
import socket
import ssl
from dataclasses import dataclass
from typing import TypedDict
from urllib.parse import urlsplit

_API_STATUSES = (200, 401, 403)
_SERVER = re.compile(r"""^([^#\n]*(?<![\w-])server["']?: *["']?)([^\s"',]+)""", re.MULTILINE)


@dataclass(frozen=True)
class Reply:
    """Status 0 means that nothing answered; the body then says why."""

    status: int
    body: str


def url_host(host: str) -> str:
    return f"[{host}]" if ":" in host and not host.startswith("[") else host


def is_loopback(url: str) -> bool:
    return bool(re.match(r"\w+://(localhost|127(\.\d+){3}|\[::1\])(:|/|$)", url))


def server_in(kubeconfig: str) -> str:
    """Returns the URL of the first cluster in a kubeconfig's text, or an empty string."""
    return found[2] if (found := _SERVER.search(kubeconfig)) else ""


def with_server(kubeconfig: str, url: str) -> str:
    """Returns a kubeconfig's text with `url` wherever it named the URL of its first cluster."""
    current = server_in(kubeconfig)
    return _SERVER.sub(lambda found: found[1] + url if found[2] == current else found[0], kubeconfig)


def tls(*, ca: str | None, certificate: str | None = None, key: str | None = None) -> ssl.SSLContext:
    """Without `ca` the peer is not verified, which is fit only for asking whether something answers."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca:
        context.load_verify_locations(ca)
    else:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate, key)
    return context


def ask(
    url: str,
    *,
    post: str | None = None,
    put: str | None = None,
    context: ssl.SSLContext | None = None,
    headers: dict[str, str] | None = None,
    timeout: float = 3,
    most_bytes: int | None = 1 << 20,
) -> Reply:
    parts = urlsplit(url)
    connection = (
        http.client.HTTPSConnection(parts.netloc, timeout=timeout, context=context)
        if parts.scheme == "https"
        else http.client.HTTPConnection(parts.netloc, timeout=timeout)
    )
    try:
        target = parts._replace(scheme="", netloc="").geturl()
        method, body = ("PUT", put) if put is not None else ("GET" if post is None else "POST", post)
        connection.request(method, target, body, headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.read(most_bytes).decode(errors="replace"))
    except (OSError, http.client.HTTPException) as error:
        return Reply(0, str(error))
    finally:
        connection.close()


def api_answers(*, url: str) -> bool:
    """A load balancer with nothing behind it accepts the connection, but gives none of these answers."""
    return ask(f"{url}/version", context=tls(ca=None), timeout=2).status in _API_STATUSES


class EndpointFacts(TypedDict):
    answers: bool
    # It is empty unless the API tells it to anyone.
    version: str


def describe_api(*, url: str) -> EndpointFacts:
    reply = ask(f"{url}/version", context=tls(ca=None), timeout=5)
    version = re.search(r'"gitVersion": *"([^"]+)"', reply.body)
    return {"answers": reply.status in _API_STATUSES, "version": version[1] if version else ""}


def accepts_connections(host: str, port: int, *, timeout: float = 2) -> bool:
    try:
        socket.create_connection((host, port), timeout).close()
    except OSError:
        return False
    return True
