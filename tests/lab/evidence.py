"""What tests observe of a lab from outside the product: its files, its secrets, and its API during a run."""

from __future__ import annotations

import json
import shlex
import ssl
import threading
import time
import urllib.request
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from http.client import HTTPException
from pathlib import Path
from typing import Any

from .lab import Lab
from .machine import wait_until

# Where the product and the programs that it runs keep settings, programs and state.
_PLACES = "/etc /opt/cni /usr/local /var/lib/slipway /root /home"

# Ends the module that calls it, between writing the files and the restart.
CUTTING_SYSTEMCTL = """#!/bin/sh
case $1 in stop | start) rm "$0" && kill -KILL $PPID && exit ;; esac
exec /usr/bin/systemctl "$@"
"""


def file_listing(lab: Lab, node: str) -> set[str]:
    """Every file with its size and time. Ansible's own temporary directory is left out."""
    script = f"find {_PLACES} -name .ansible -prune -o ! -type d -printf '%p %s %T@\\n' 2>/dev/null; true"
    return set(lab.exec(node, script).stdout.splitlines())


def process_ids(lab: Lab, node: str, *names: str) -> dict[str, list[str]]:
    """Return the ids of a kubeadm node's daemons, and of any further processes, by name."""
    script = f"for name in containerd kubelet etcd kube-apiserver {' '.join(names)}; do echo $name $(pidof $name); done"
    return {name: ids for name, *ids in map(str.split, lab.exec(node, script).stdout.splitlines())}


def exposures(lab: Lab, node: str, secrets: Iterable[str]) -> list[str]:
    """Where the login user, without sudo, finds any of the secrets: files, command lines, units and the journal."""
    patterns = "".join(f"{secret}\n" for secret in secrets)
    search = "grep --fixed-strings --file=/dev/shm/patterns"
    as_user = (
        f"{search} -rsIl {_PLACES} /run /tmp /var/lib /var/log /var/tmp --devices=skip;"
        f"{search} -sl /proc/[0-9]*/cmdline; systemctl show '*.service' | {search}"
    )
    script = (
        f"cat >/dev/shm/patterns; runuser -u lab -- sh -c {shlex.quote(as_user)};"
        f"journalctl --no-pager | {search}; rm /dev/shm/patterns"
    )
    return lab.exec(node, script, input=patterns).stdout.splitlines()


def stacked_etcd_voters(lab: Lab, node: str) -> list[str]:
    """As etcd itself has them, since a kubelet may take a minute to post a mirror pod. A learner is marked."""
    access = "--cacert=ca.crt --cert=healthcheck-client.crt --key=healthcheck-client.key"
    listing = lab.exec(node, f"cd /etc/kubernetes/pki/etcd; /opt/lab/bin/etcdctl {access} member list --write-out=json")
    members = json.loads(listing.stdout)["members"]
    return sorted(each.get("name", "") + " (learner)" * each.get("isLearner", False) for each in members)


def wait_for_start_taints_to_go(list_nodes: Callable[[], dict[str, Any]]) -> None:
    """The controller manager lifts its not-ready taint some time after a node is Ready."""

    def are_gone() -> bool:
        taints = (taint for node in list_nodes()["items"] for taint in node["spec"].get("taints", ()))
        return all(taint["key"] != "node.kubernetes.io/not-ready" for taint in taints)

    wait_until(are_gone, "the not-ready taints to go", timeout=120, interval=1)


def _is_ready(url: str, context: ssl.SSLContext) -> bool:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    try:
        with opener.open(url, timeout=5):
            return True
    except (OSError, HTTPException):
        return False


@contextmanager
def sampling(measure: Callable[[], int], *, interval: float) -> Iterator[list[int]]:
    """Yields a growing list of what `measure` returns."""
    samples: list[int] = []
    done = threading.Event()

    def sample() -> None:
        began = 0.0
        while not done.wait(max(began + interval - time.monotonic(), 0)):
            began = time.monotonic()
            samples.append(measure())

    with ThreadPoolExecutor() as pool:
        sampler = pool.submit(sample)
        try:
            yield samples
        finally:
            done.set()
        sampler.result()


def watching(
    urls: Iterable[str], *, identity: Path | None = None, interval: float = 0.2
) -> AbstractContextManager[list[int]]:
    """Samples how many of the URLs answer with success. `identity` is a PEM file."""
    context = ssl.create_default_context()
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    if identity:
        context.load_cert_chain(identity)
    targets = list(urls)
    return sampling(lambda: sum(_is_ready(url, context) for url in targets), interval=interval)
