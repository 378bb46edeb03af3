"""All that nodes get from the outside, fetched before the lab is cut off from it."""

from __future__ import annotations

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .images import image_archives
from .machine import PROJECT, cached, install
from .mirror import mirror
from .node_image import root_file_system
from .programs import program


def fetch_supplies() -> None:
    install(
        "podman",
        "runc",
        "netavark",
        "iptables",
        "openssh-client",
        "curl",
        "procps",
        "mmdebstrap",
        "debian-archive-keyring",
    )
    with ThreadPoolExecutor() as pool:
        image = pool.submit(root_file_system)
        supply_mounts()
        image.result()


def supply_mounts() -> dict[str, Path]:
    """What every node has under /opt/lab."""
    return {
        "bin": _stand_in_programs(),
        "images": image_archives(),
        "mirror": mirror(),
        "node": Path(__file__).parent / "node",
        "standins": PROJECT / "tests/standins",
    }


def _stand_in_programs() -> Path:
    programs = [program(name) for name in ("etcd", "etcdctl", "etcdutl", "kube-apiserver", "kubectl")]
    return cached("bin", programs, lambda directory: [shutil.copy(path, directory) for path in programs])
