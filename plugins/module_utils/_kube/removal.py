"""Deletes Nodes, and sees them go."""

from __future__ import annotations

from collections.abc import Sequence

from .._host.job import Job
from .._host.waits import wait_for
from .api import Api, persist
from .nodes import node_ref
from .objects import ensure_absent


def remove_nodes(api: Api, names: Sequence[str], job: Job) -> None:
    refs = list(map(node_ref, names))

    def lingering() -> str | None:
        for node in persist(lambda: api.find(refs), job.clock):
            holders = ", ".join(node["metadata"].get("finalizers", [])) or "it registered again"
            return f"node {node['metadata']['name']} to go ({holders})"
        return None

    ensure_absent(api, refs, job)
    if not job.check_mode:
        wait_for(lingering, job.clock)
