"""The registry's password file. It takes only bcrypt, which the standard library lacks and htpasswd has."""

from __future__ import annotations

from collections.abc import Mapping

from .._host import files
from .._host.commands import run, which
from . import wanted


def are_current(users: Mapping[str, str]) -> bool:
    listed = {line.partition(":")[0] for line in (files.read_text(wanted.PASSWORDS) or "").splitlines()}
    if listed != users.keys() or (users and not which("htpasswd")):
        return False
    checks = (run(["htpasswd", "-vi", wanted.PASSWORDS, name], stdin=str(users[name]), check=False) for name in users)
    return not any(check.returncode for check in checks)


def hashed(users: Mapping[str, str]) -> str:
    lines = (run(["htpasswd", "-niB", "-C8", name], stdin=str(users[name])).stdout.strip() for name in users)
    return "".join(f"{line}\n" for line in lines)
