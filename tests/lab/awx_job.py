"""Runs a playbook as AWX does: a copy of the project goes through ansible-runner's `transmit | worker | process`."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .inventory import Variables
from .machine import PROJECT, run

_BIN = Path(sys.executable).parent
# What a slice is told: it is a node of a workflow that has its template's name.
SLICE = {"awx_workflow_job_id": 6, "awx_workflow_job_name": "Kubernetes"}


@dataclass(frozen=True)
class Job:
    status: str
    output: str = field(repr=False)
    artifacts: dict[str, Any]
    # All that AWX would store of it.
    events: str = field(repr=False)


def copy_project(target: Path) -> Path:
    """The files that git has or would have, with their links."""
    names = run("git", "-c", "safe.directory=*", "ls-files", "-z", "-co", "--exclude-standard", cwd=PROJECT).stdout
    for name in names.split("\0"):
        if name and os.path.lexists(PROJECT / name):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, target / name, follow_symlinks=False)
    return target


def inventory_of(groups: Mapping[str, Sequence[str]], variables: Variables, hosts: Variables) -> dict[str, Any]:
    """In the shape that AWX's inventory script prints. It keeps a group that has no host, too."""
    return {
        "all": {"vars": variables, "hosts": [], "children": list(groups)},
        **{name: {"hosts": list(members)} for name, members in groups.items() if members},
        "_meta": {"hostvars": {name: hosts.get(name, {}) for members in groups.values() for name in members}},
    }


def launch(
    directory: Path,
    project: Path,
    playbook: str,
    inventory: Variables,
    *,
    answers: Variables | None = None,
    environment: Mapping[str, str] | None = None,
    options: str = "",
) -> Job:
    """`directory` is the job's own. Its home cannot be written, and Ansible's own files go elsewhere."""
    sent, worked, stored = (directory / name for name in ("sent", "worked", "stored"))
    shutil.copytree(project, sent / "project", symlinks=True)
    for place in (sent / "env", sent / "inventory", worked, stored):
        place.mkdir()
    (sent / "inventory/hosts").write_text(f"#!{sys.executable}\nprint({json.dumps(inventory)!r})\n")
    (sent / "inventory/hosts").chmod(0o700)
    extra = {"awx_job_id": 7, "awx_job_template_name": "Kubernetes", **(answers or {})}
    homes = {"HOME": "/dev/null", "ANSIBLE_HOME": str(directory / "ansible"), "ANSIBLE_NOCOLOR": "1"}
    (sent / "env/extravars").write_text(json.dumps(extra))
    (sent / "env/envvars").write_text(json.dumps({**homes, **(environment or {})}))
    (sent / "env/cmdline").write_text(options)

    runner = str(_BIN / "ansible-runner")
    # Nothing of the tests' own environment may lead Ansible to the checkout.
    clean = {"PATH": f"{_BIN}:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8", "HOME": str(directory)}
    stream = b""
    for command in (
        ["transmit", str(sent), "--playbook", playbook, "--ident=job"],
        ["worker", f"--private-data-dir={worked}"],
        ["process", str(stored), "--ident=job"],
    ):
        stream = subprocess.run([runner, *command], input=stream, env=clean, stdout=subprocess.PIPE, timeout=300).stdout

    results = stored / "artifacts/job"
    events = sorted((json.loads(path.read_text()) for path in results.glob("job_events/*.json")), key=_counter)
    output = "\n".join(event["stdout"] for event in events if event.get("stdout"))
    print(output)
    stats: Variables = next((each["event_data"] for each in events if each["event"] == "playbook_on_stats"), {})
    return Job((results / "status").read_text(), output, stats.get("artifact_data", {}), json.dumps(events))


def _counter(event: Mapping[str, Any]) -> int:
    return int(event["counter"])
