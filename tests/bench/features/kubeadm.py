"""Three real control planes and a worker, built by site.yml and by a bare script; and verify.yml on them."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.lab.lab import Lab
from tests.lab.machine import PROJECT, say
from tests.lab.mirror import runtime_variables
from tests.lab.nodes import Node
from tests.lab.programs import KUBERNETES, PREVIOUS_KUBERNETES, forky_tree

from ..processor import Ticks
from ..report import Cost
from .bench import Bench

_SERVERS, _WORKER = ("cp1", "cp2", "cp3"), "w1"
_NODES = (*_SERVERS, _WORKER)
_ENDPOINT = "192.168.77.10"
_VARIABLES = {
    "slipway_api_endpoint": _ENDPOINT,
    # The script has nothing like it, so it is timed by itself.
    "slipway_verify": False,
    "kubeadm_cluster_config": {"apiServer": {"extraArgs": {"shutdown-send-retry-after": True}}},
}


class _Script:
    """Calls the functions of bare.sh on the nodes, without SSH."""

    def __init__(self, lab: Lab, version: str) -> None:
        self._lab, self._version = lab, version
        shutil.copy(Path(__file__).with_name("bare.sh"), lab.share)
        shutil.copy(PROJECT / "plugins/module_utils/_bridge/keeper.py", lab.share)

    def _call(self, node: str, function: str) -> None:
        self._lab.exec(node, f"sh /opt/lab/share/bare.sh {self._version} {_ENDPOINT} {function}", timeout=1200)

    def _with_images(self, function: str) -> None:
        with ThreadPoolExecutor() as pool:
            calls = (f"{function} node{' control-plane' * (node in _SERVERS)}" for node in _NODES)
            list(pool.map(self._call, _NODES, calls))

    def build(self) -> None:
        self._with_images(f"prepare {' '.join(runtime_variables(forky_tree()).values())}")
        self._call(_SERVERS[0], "init")
        for node in _SERVERS[1:]:
            self._call(node, "join_control_plane")
        self._call(_WORKER, "join_worker")
        self._call(_SERVERS[0], "ready")

    def upgrade(self) -> None:
        self._with_images("images")
        for node in _NODES:
            self._call(_SERVERS[0], f"drain {node}")
            self._call(node, f"upgrade apply {self._version} --yes" if node == _SERVERS[0] else "upgrade node")
            self._call(_SERVERS[0], f"uncordon {node}")
        self._call(_SERVERS[0], "ready")


def _empty_nodes(lab: Lab) -> None:
    lab.down()
    nodes = (Node(name, True, ["kube_control_plane" if name in _SERVERS else "kube_node"]) for name in _NODES)
    lab.up(*nodes, Node("lb", balances=_SERVERS, address=_ENDPOINT))


def _time_script(bench: Bench, name: str, work: Callable[[], None]) -> None:
    began, ticks = time.monotonic(), Ticks.now()
    work()
    ticks = ticks.since()
    bench.note(name, cost := Cost(time.monotonic() - began, 0, 0, 0, 0, ticks.busy_seconds, ticks.stolen_percent))
    say(f"{name}: {cost.seconds:.1f} s, with {cost.stolen_percent:.0f}% stolen")


def run(bench: Bench, *, upgrades: bool = False) -> None:
    lab, first = bench.lab, PREVIOUS_KUBERNETES if upgrades else KUBERNETES
    building, upgrading = f"Building kubeadm {first}", f"Upgrading it to {KUBERNETES}"
    for _ in bench.runs:
        _empty_nodes(lab)
        _time_script(bench, f"{building}, bare", _Script(lab, first).build)
        if upgrades:
            _time_script(bench, f"{upgrading}, bare", _Script(lab, KUBERNETES).upgrade)
        _empty_nodes(lab)
        lab.write_inventory({**_VARIABLES, "kubeadm_version": first})
        bench.time(building, "site.yml", against=f"{building}, bare", changes=True)
        if upgrades:
            lab.write_inventory({**_VARIABLES, "kubeadm_version": KUBERNETES})
            bench.time(upgrading, "site.yml", against=f"{upgrading}, bare", changes=True)
        bench.time("verify.yml", "playbooks/verify.yml")
