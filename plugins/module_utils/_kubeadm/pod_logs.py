"""What the kubelet's logs tell of a static pod: `POD/CONTAINER/N.log` is that container's start number N, from 0."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from .._host.errors import last_lines
from .._host.files import read_text

ROOT = Path("/var/log/pods")
# One crash is normal while etcd or the API restarts beside it.
_CRASHES_TOLERATED = 1


def _beginnings(directory: Path) -> dict[int, float]:
    """In whole seconds. The kubelet deletes old logs at any time, and a new one is empty at first."""
    found = {}
    for log in directory.glob("*.log"):
        with suppress(FileNotFoundError, ValueError), log.open(errors="replace") as lines:
            stamp = re.sub(r"\.\d+", "", lines.readline().partition(" ")[0])
            found[int(log.stem)] = datetime.strptime(stamp, "%Y-%m-%dT%H:%M:%S%z").timestamp()
    return found


def is_crashing(container: str, since: float) -> bool:
    """Starts from before do not count: the pod that is being replaced may have had many, and logs on as it ends."""
    for directory in ROOT.glob(f"kube-system_{container}-*/{container}"):
        began = _beginnings(directory)
        earlier = max((number for number, moment in began.items() if moment < int(since)), default=-1)
        if max(began, default=-1) > earlier + 1 + _CRASHES_TOLERATED:
            return True
    return False


def last_words(container: str, count: int) -> list[str]:
    """Of the log that was written last."""
    written = {}
    for log in ROOT.glob(f"kube-system_*/{container}/*.log"):
        with suppress(FileNotFoundError):
            if (status := log.stat()).st_size:
                written[log] = status.st_mtime
    text = read_text(max(written, key=written.__getitem__)) if written else ""
    return [line.split(" ", 3)[-1] for line in last_lines(text or "", count).splitlines()]
