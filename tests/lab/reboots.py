"""A reboot ends a node's container. This is the power supply that starts it again."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from .lab import Lab

# containerd's shims ignore the signal to stop, and systemd would give them a minute and a half.
_HURRY = """
mkdir -p /run/systemd/system.conf.d
printf '[Manager]\\nDefaultTimeoutStopSec=3\\n' >/run/systemd/system.conf.d/lab.conf
systemctl daemon-reload
"""


@contextmanager
def restarting(lab: Lab, *names: str) -> Iterator[list[str]]:
    """Yields the list of those of these nodes that have rebooted, in order."""
    rebooted: list[str] = []
    is_over = threading.Event()

    def watch() -> None:
        while not is_over.wait(1):
            stopped = lab.podman("ps", "--filter=status=exited", "--format={{.Names}}").stdout.split()
            for name in (name for name in names if f"{lab.name}-{name}" in stopped):
                rebooted.append(name)
                lab.start(name)

    for name in names:
        lab.exec(name, _HURRY)
    with ThreadPoolExecutor(max_workers=1) as pool:
        watching = pool.submit(watch)
        try:
            yield rebooted
        finally:
            is_over.set()
            watching.result()
