"""`k3s certificate rotate`. Like the oldest releases, it reads no configuration, and fails on an agent."""

import shutil
import time
from pathlib import Path

from .process import Fatal, log, write

REGENERATE = "dynamic-cert-regenerate"
_OF_SERVER = (
    "client-admin client-auth-proxy serving-kube-apiserver etcd/client etcd/server-client etcd/peer-server-client"
)


def _data_directory(options):
    data, words = "/var/lib/rancher/k3s", iter(options)
    for word in words:
        flag, given, value = word.lstrip("-").partition("=")
        if not word.startswith("-") or flag not in ("data-dir", "d"):
            raise Fatal(f"flag provided but not defined: -{flag}")
        data = value if given else next(words, "")
        if not data:
            raise Fatal(f"flag needs an argument: -{flag}")
    return Path(data)


def run(arguments):
    """It only removes files: a k3s that runs goes on with what it has loaded."""
    command, *options = arguments or [""]
    if command != "rotate":
        raise Fatal(f"No help topic for '{command}'")
    data = _data_directory([option for option in options if option != "--help"])
    if "--help" in options:
        print("NAME:\n   k3s certificate rotate - Certificate rotation")
        return
    tls, backup = data / "server/tls", data / f"server/tls-{time.time():.0f}"
    if not tls.is_dir():
        raise Fatal(f"stat {tls}: no such file or directory")
    shutil.copytree(tls, backup, dirs_exist_ok=True)
    write(tls / REGENERATE, "")
    for stem in (*(tls / name for name in _OF_SERVER.split()), data / "agent/client-kubelet"):
        for part in ("crt", "key"):
            Path(f"{stem}.{part}").unlink(missing_ok=True)
    log("info", f"Successfully backed up certificates for all services to path {backup}")
