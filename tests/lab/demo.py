"""make demo: the real site.yml builds a real cluster in three containers."""

from __future__ import annotations

import subprocess
from pathlib import Path

from .lab import Lab
from .layout import Layout
from .machine import LabError, locked, wait_until
from .nodes import Node
from .playbook import run_playbook
from .programs import program
from .supplies import fetch_supplies

_LAYOUT = Layout(
    [
        Node("control", kubernetes=True, groups=["kube_control_plane"]),
        Node("worker1", kubernetes=True, groups=["kube_node"]),
        Node("worker2", kubernetes=True, groups=["kube_node"]),
    ],
    {"slipway_cluster_name": "demo", "slipway_manifests": [{"src": str(Path(__file__).parent / "manifests/web.yml")}]},
)
_WHAT_NEXT = """\
The cluster has a network of its own, with no way out.
  make demo-shell    opens a shell there; try `kubectl get pods --all-namespaces`
  make demo          runs site.yml again, and changes nothing
  make demo-down     removes it
Its inventory is {inventory}"""


def run_demo() -> None:
    lab = Lab("demo")
    fetch_supplies()
    with locked("containers"):
        _LAYOUT.build(lab)
        run = run_playbook(lab)
        lab.run(program("kubectl"), "rollout", "status", "deployment/web", "--timeout=180s")
        for kind in ("nodes", "pods", "services"):
            print(f"$ kubectl get {kind}\n{lab.run(program('kubectl'), 'get', kind).stdout}")
        # No such pod runs on the control plane, so the answer has crossed the Service and the pod network.
        url = f"http://{lab.address('control')}:30080"
        curl = ("curl", "--silent", "--fail", "--max-time", "3", url)
        wait_until(lambda: lab.run(*curl, check=False).returncode == 0, f"an answer from {url}", interval=1)
        print(f"$ curl {url}\n{lab.run(*curl).stdout}")
    print(f"site.yml took {run.seconds:.0f} s, with changed={run.changed}.\n")
    print(_WHAT_NEXT.format(inventory=lab.inventory))


def demo_shell() -> int:
    lab = Lab("demo")
    if not lab.is_open:
        raise LabError("there is no demo cluster: run `make demo` first")
    environment = {**lab.environment, "PS1": "demo# "}
    environment["PATH"] += f":{program('kubectl').parent}"
    return subprocess.call([*lab.enter, "bash", "--norc"], env=environment)
