"""The hosts of the bench, and the runs that are made on them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tests.lab.lab import Lab
from tests.lab.machine import PROJECT, say
from tests.lab.nodes import NODE_ADDRESSES, Node
from tests.standins.k3s import release

from .measure import cost_of, timeline_of
from .report import ADDING, FIRST, FLOOR, UNCHANGED, Cost, Round, median

_HERE = Path(__file__).parent
SETTINGS = {"peer": _HERE / "peer.cfg", "ours": PROJECT / "ansible.cfg"}
FLOOR_PLAYBOOK = _HERE / "floor.yml"
_SERVERS = 3
# Some addresses are for the workers that are added.
SIZES = range(_SERVERS, len(NODE_ADDRESSES) - 9)
VARIABLES = {
    "k3s_version": release.VERSION,
    "k3s_download_url": "file://{{ inventory_dir }}/share",
    # A hundred stand-ins that each ask for the servers every few seconds would fill the machine.
    "k3s_environment": {"STAND_IN_POLL_SECONDS": "3600"},
    "node_swap": "keep",
}


def empty_hosts(lab: Lab, count: int, *, servers: int = _SERVERS, memory: str = Node.memory) -> list[Node]:
    lab.down()
    lab.open()
    release.publish(lab.share)
    timeline_of(lab).touch()
    timeline_of(lab).chmod(0o666)
    mounts = [f"{timeline_of(lab)}:/opt/lab/timeline"]
    kinds = ["server" if number < servers else "agent" for number in range(count)]
    say(f"starting {count} hosts")
    named = ((f"{kind}{number}", kind) for number, kind in enumerate(kinds, 1))
    lab.up(*(Node(name, groups=[kind, "k3s_cluster"], mounts=mounts, memory=memory) for name, kind in named))
    return list(lab.nodes.values())


def _our_runs(lab: Lab, size: int, repeats: int) -> Iterator[tuple[str, Cost]]:
    """One build, with `repeats` unchanged runs after it, each with a floor of its own, and as many added workers."""
    nodes = empty_hosts(lab, size + repeats)
    lab.write_inventory(VARIABLES, nodes=nodes[:size])
    before = cost_of(lab, FLOOR, FLOOR_PLAYBOOK)
    first = cost_of(lab, FIRST, "site.yml", changes=True)
    for _ in range(repeats):
        unchanged = cost_of(lab, UNCHANGED, "site.yml", changes=False)
        yield FLOOR, min(before, cost_of(lab, FLOOR, FLOOR_PLAYBOOK), key=lambda cost: cost.seconds)
        yield from ((FIRST, first), (UNCHANGED, unchanged))
    for count, newcomer in enumerate(nodes[size:], size + 1):
        lab.write_inventory(VARIABLES, nodes=nodes[:count])
        naming = f"--extra-vars=add_nodes={newcomer.name}"
        yield ADDING, cost_of(lab, ADDING, "playbooks/add_nodes.yml", naming, changes=True)


def _other_runs(lab: Lab, size: int, playbook: Path, arguments: Sequence[str]) -> dict[str, Cost]:
    empty_hosts(lab, size)
    lab.write_inventory(VARIABLES)
    names = (f"{FIRST} of {playbook}", f"Second run of {playbook}")
    return {name: cost_of(lab, name, playbook.resolve(), *arguments) for name in names}


def run_round(
    lab: Lab, size: int, settings: str, others: Sequence[Path], arguments: Sequence[str], *, runs: int, one_build: bool
) -> Round:
    """`arguments` are for the `others`, which each get empty hosts."""
    os.environ["ANSIBLE_CONFIG"] = str(SETTINGS[settings])
    samples = defaultdict(list)
    for repeats in [runs] if one_build else [1] * runs:
        for name, cost in _our_runs(lab, size, repeats):
            samples[name].append(cost)
        for playbook in others:
            for name, cost in _other_runs(lab, size, playbook, arguments).items():
                samples[name].append(cost)
    return Round(size, settings, {name: median(costs) for name, costs in samples.items()})
