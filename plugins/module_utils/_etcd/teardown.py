"""Stops a member of ours, and deletes its data. Snapshots stay."""

from __future__ import annotations

from .._host import cleanup, systemd
from .._host.converge import retire
from .._host.job import Job
from . import layout, observe


def teardown(job: Job) -> None:
    # Now, since it may give back a key, which kubeadm's teardown then removes with the rest.
    retire(layout.API_SERVER.service, job)
    if data_dir := observe.flag("data-dir"):
        if job.change("stop etcd"):
            systemd.stop(layout.UNIT)
        cleanup.remove_trees((f"{data_dir}/{name}" for name in (layout.DATA, layout.FORMER_DATA)), job)
