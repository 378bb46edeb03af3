"""Asks one etcd member, so that no etcdctl is needed."""

from __future__ import annotations

import base64
import http.client
import io
import json
import re
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .._host import net
from .._host.errors import SlipwayError

# A database at its quota takes no more writes, but its members still make a quorum, which the gate must protect.
HEALTH = "health?exclude=NOSPACE"
# Each API server keeps a key here that is named by its address, and expires 15 seconds after it has stopped.
_API_SERVERS = b"/registry/masterleases/"


def is_full(url: str, context: ssl.SSLContext | None = None) -> bool:
    return "NOSPACE" in net.ask(f"{url}/health", context=context, timeout=5).body


class Refusal(SlipwayError):
    """etcd did not carry out a request, which it may well do a moment later."""

    @property
    def reason(self) -> str:
        found = re.search(r'"message": *"(?:etcdserver: )?([^"]*)', self.evidence)
        return found[1] if found else self.evidence[:200]


@dataclass(frozen=True)
class Etcd:
    url: str
    context: ssl.SSLContext

    def _call(self, path: str, request: dict[str, Any]) -> dict[str, Any]:
        reply = net.ask(f"{self.url}/v3/{path}", post=json.dumps(request), context=self.context, timeout=5)
        if reply.status != 200:
            raise Refusal(f"etcd at {self.url} did not carry out {path}.", evidence=reply.body)
        answer: dict[str, Any] = json.loads(reply.body)
        return answer

    def is_running(self) -> bool:
        parts = urlsplit(self.url)
        return net.accepts_connections(str(parts.hostname), parts.port or 2379)

    def is_healthy(self) -> bool:
        """etcd answers this with a read through the quorum."""
        return net.ask(f"{self.url}/{HEALTH}", context=self.context, timeout=5).status == 200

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

    def api_servers(self) -> list[str]:
        """The addresses of those that use this etcd now."""
        bounds = {"key": _API_SERVERS, "range_end": _API_SERVERS + b"\xff"}
        request = {name: base64.b64encode(key).decode() for name, key in bounds.items()}
        found = self._call("kv/range", {**request, "keys_only": True}).get("kvs", ())
        return [base64.b64decode(each["key"]).removeprefix(_API_SERVERS).decode() for each in found]

    def add_learner(self, peer_url: str) -> None:
        self._call("cluster/member/add", {"peerURLs": [peer_url], "isLearner": True})

    def promote(self, member_id: str) -> None:
        self._call("cluster/member/promote", {"ID": member_id})

    def remove(self, member_id: str) -> None:
        self._call("cluster/member/remove", {"ID": member_id})

    def version(self) -> str:
        return f"v{self._call('maintenance/status', {})['version']}"

    def save_snapshot(self, path: Path) -> None:
        """It comes as a line of JSON for each block."""
        connection = http.client.HTTPSConnection(urlsplit(self.url).netloc, timeout=60, context=self.context)
        try:
            connection.request("POST", "/v3/maintenance/snapshot", "{}")
            with path.open("wb") as stream:
                for line in filter(bytes.strip, io.BufferedReader(connection.getresponse(), 1 << 20)):
                    stream.write(base64.b64decode(json.loads(line)["result"].get("blob", "")))
        except (KeyError, ValueError) as error:
            raise Refusal(
                f"etcd at {self.url} gave no snapshot.", evidence=line[:300].decode(errors="replace")
            ) from error
        except http.client.HTTPException as error:
            raise SlipwayError(f"etcd at {self.url} broke off its snapshot.", remedy="Take another.") from error
        finally:
            connection.close()

    def view(self) -> dict[str, Any]:
        healthy = self.is_healthy()
        members = list(self.members().values()) if healthy else []
        full = healthy and is_full(self.url, self.context)
        return {"running": healthy or self.is_running(), "healthy": healthy, "members": members, "full": full}
