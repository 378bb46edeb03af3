"""CRI-O's part of Observe."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from .._host.commands import which
from . import kubelet
from .daemon import current_daemon
from .host import Host, read_host
from .shared_files import Shared, read_shared
from .usage import Usage, read_usage


@dataclass(frozen=True)
class Observation:
    host: Host
    usage: Usage
    shared: Shared
    # Those of the programs asked about that the host lacks.
    missing: list[str]
    switch_cut_off: bool

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Observation:
        parts = {
            "host": Host(**data["host"]),
            "usage": Usage.from_dict(data["usage"]),
            "shared": Shared(**data["shared"]),
        }
        return cls(**{**data, **parts})


def observe(programs: list[str]) -> dict[str, Any]:
    missing = [program for program in programs if not which(program)]
    usage = read_usage(current_daemon())
    return asdict(Observation(read_host(), usage, read_shared(), missing, kubelet.found_as() is not None))
