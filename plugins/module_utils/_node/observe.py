"""What a node has of what is asked of it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from . import firewall, kernel
from .packages import installed


def observe(*, packages: Sequence[str], modules: Sequence[str], sysctls: Iterable[str]) -> dict[str, Any]:
    return {
        "packages": installed(packages),
        "modules": list(filter(kernel.has_module, modules)),
        "sysctls": {key: kernel.sysctl(key) for key in (*sysctls, *kernel.router_advertisement_keys())},
        "swap": kernel.swap_is_on(),
        "firewall": firewall.observe(),
    }
