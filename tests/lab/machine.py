"""The machine that the lab runs on: its commands, its packages and the lab's cache."""

from __future__ import annotations

import fcntl
import hashlib
import os
import platform
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("SLIPWAY_LAB_CACHE", "~/.cache/slipway-lab")).expanduser()
ARCH = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
RUNTIME = Path("/run/slipway-lab")
# With storage of its own, so that the machine's containers and images are neither seen nor touched.
PODMAN = (
    "podman",
    "--runtime=runc",
    "--network-backend=netavark",
    f"--root={CACHE}/podman",
    f"--runroot={RUNTIME}/.podman",
    f"--tmpdir={RUNTIME}/.libpod",
)


class LabError(Exception):
    """The lab could not do what it was asked to."""


def say(message: str) -> None:
    print(f"lab: {message}", file=sys.stderr, flush=True)


def run(*argv: str | Path, check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
    """Run a command quietly; a failure carries its output."""
    options.setdefault("input", "")
    done = subprocess.run(argv, capture_output=True, text=True, check=False, **options)
    if check and done.returncode:
        output = (done.stdout + done.stderr)[-4000:]
        raise LabError(f"{shlex.join(map(str, argv))} exited with {done.returncode}:\n{output}")
    return done


def wait_until(condition: Callable[[], object], what: str, timeout: float = 60, interval: float = 0.2) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise LabError(f"waited {timeout:g} s for {what}")
        time.sleep(interval)


def install(*packages: str) -> None:
    """Install those of the Debian or Ubuntu packages that the machine lacks."""
    missing = [
        name
        for name in packages
        if run("dpkg-query", "--show", "--showformat=${db:Status-Status}", name, check=False).stdout != "installed"
    ]
    if missing:
        say(f"installing {', '.join(missing)}")
        apt = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--option=DPkg::Lock::Timeout=300")
        # One broken third-party source fails the update; the install says whether that matters.
        run(*apt, "update", check=False)
        run(*apt, "install", "--yes", "--no-install-recommends", *missing)


@contextmanager
def locked(name: str) -> Iterator[None]:
    path = CACHE / "locks" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for the process that holds {path}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, inputs: object, build: Callable[[Path], object]) -> Path:
    """The directory that `build` filled for these inputs. A build that was cut off starts again."""
    directory = CACHE / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]}"
    # Conda prefixes cannot be moved, so the directory is built in place and stamped afterwards.
    stamp = directory / ".complete"
    if stamp.exists():
        return directory
    with locked(directory.name):
        if not stamp.exists():
            say(f"preparing {name} (once)")
            if directory.exists():
                run("rm", "--recursive", "--one-file-system", directory)
            directory.mkdir()
            build(directory)
            stamp.touch()
    return directory


def has_micromamba() -> bool:
    return shutil.which("micromamba") is not None
