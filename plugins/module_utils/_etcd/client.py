"""Asks one etcd member, so that no etcdctl is needed."""

from __future__ import annotations

import json
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from .._host import net
from .._host.errors import SlipwayError


@dataclass(frozen=True)
class Etcd:
    url: str
    context: ssl.SSLContext

    def _call(self, path: str, request: dict[str, Any]) -> dict[str, Any]:
        reply = net.ask(f"{self.url}/v3/{path}", post=json.dumps(request), context=self.context, timeout=5)
        if reply.status != 200:
            raise SlipwayError(f"etcd at {self.url} did not carry out {path}.", evidence=reply.body)
        answer: dict[str, Any] = json.loads(reply.body)
        return answer

    def is_running(self) -> bool:
        parts = urlsplit(self.url)
        return net.accepts_connections(str(parts.hostname), parts.port or 2379)

    def is_healthy(self) -> bool:
        """etcd answers this with a read through the quorum."""
        return net.ask(f"{self.url}/health", context=self.context, timeout=5).status == 200

    def members(self) -> dict[str, dict[str, Any]]:
        """By id."""
        return {
            member["ID"]: {
                "name": member.get("name", ""),
                "address": urlsplit(member["peerURLs"][0]).hostname,
                "learner": member.get("isLearner", False),
            }
            for member in self._call("cluster/member/list", {})["members"]
        }

    def remove(self, member_id: str) -> None:
        self._call("cluster/member/remove", {"ID": member_id})

    def view(self) -> dict[str, Any]:
        healthy = self.is_healthy()
        members = list(self.members().values()) if healthy else []
        return {"running": healthy or self.is_running(), "healthy": healthy, "members": members}
