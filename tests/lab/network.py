"""Network namespaces that have loopback and no uplink."""

from __future__ import annotations

import ctypes
import os
import socket

from .machine import LabError, install, run

_CLONE_NEWNET = 0x40000000


def isolate() -> None:
    """Move this process, and all that it starts from now on, to a new namespace."""
    install("iproute2")
    if ctypes.CDLL(None, use_errno=True).unshare(_CLONE_NEWNET):
        raise LabError(f"cannot make a network namespace ({os.strerror(ctypes.get_errno())}): run this as root")
    run("ip", "link", "set", "lo", "up")


def assert_no_uplink(*enter: str) -> None:
    """Fail if the namespace has a default route. `enter` is the command that leads into it, if we are outside."""
    for family in ("-4", "-6"):
        if route := run(*enter, "ip", family, "route", "show", "default").stdout:
            raise LabError(f"this network namespace has an uplink: {route}")


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
