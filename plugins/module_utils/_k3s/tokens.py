"""k3s's tokens: a password, or the full form that also names the cluster. No message here quotes one."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass

_FULL = re.compile(r"K10(?P<cluster>[0-9a-f]{64})::(?:(?P<user>[^:]*):)?(?P<password>.+)")
_BOOTSTRAP = re.compile(r"[a-z0-9]{6}\.[a-z0-9]{16}")


def allows_agent_token(version: str) -> bool:
    """In some earlier releases, no further server can join a cluster that has one."""
    return tuple(map(int, re.findall(r"\d+", version)[:3])) >= (1, 23, 2)


@dataclass(frozen=True, repr=False)
class Token:
    password: str
    # The SHA-256 of the cluster's CA, with which a node refuses any other cluster.
    cluster_id: str = ""

    @classmethod
    def parse(cls, text: str) -> Token:
        """Raises ValueError with the rest of a sentence."""
        text = text.strip()
        if not text or not text.isprintable():
            raise ValueError("must be one line of text")
        if not text.startswith("K10"):
            return cls(text)
        if not (full := _FULL.fullmatch(text)):
            raise ValueError(
                "starts with K10, so k3s reads it as a full token, but it is not K10<CA hash>::<user>:<password>. "
                "Copy the whole token, or choose a password that starts otherwise"
            )
        return cls(full["password"], full["cluster"])

    @property
    def is_bootstrap(self) -> bool:
        """Made by `k3s token create`: it expires, and joins only agents."""
        return bool(_BOOTSTRAP.fullmatch(self.password))

    def written_for(self, user: str) -> str:
        if not self.cluster_id:
            return self.password
        return f"K10{self.cluster_id}::{'' if self.is_bootstrap else f'{user}:'}{self.password}"

    def digest(self, cluster_id: str) -> str:
        """Lets the controller compare passwords. It shows under -vvv, so guessing from it is made slow."""
        return hashlib.pbkdf2_hmac("sha256", self.password.encode(), cluster_id.encode(), 20_000).hex()
