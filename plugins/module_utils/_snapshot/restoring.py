"""What every restore does on a host: it unpacks the archive, and the lead notes that a restore is under way."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._host import files, state
from .._host.errors import SlipwayError
from .._host.job import Job
from . import archive, store

_INTENT = ("intent", "restore")


def observe(*, directory: str, cluster_name: str) -> dict[str, Any]:
    return {"newest": store.newest(directory, cluster_name), "restore": state.load(*_INTENT)}


def discard_unpacked() -> None:
    shutil.rmtree(store.UNPACKED, ignore_errors=True)


def _unpack(source: str, job: Job) -> None:
    if job.change(f"unpack the snapshot in {store.UNPACKED}"):
        state.prepare()
        discard_unpacked()
        archive.read(Path(source), into=store.UNPACKED, label="The copy that reached this host")


def _note(record: dict[str, Any] | None, stage: str, job: Job) -> None:
    if state.load(*_INTENT) == record or not job.change(f"note the restore as {stage}"):
        return
    if record:
        state.save(*_INTENT, record)
    else:
        state.forget(*_INTENT)


def advance(params: Mapping[str, Any], job: Job) -> None:
    if params["state"] == "unpacked":
        _unpack(params["src"], job)
        return
    stage = params["state"]
    record = {"source": "" if stage == "settled" else params["source"], "serving": stage != "begun"}
    _note(None if stage == "ended" else record, stage, job)
    if stage == "serving" and not job.check_mode:
        discard_unpacked()


def hand_over(params: Mapping[str, Any], job: Job) -> None:
    """Only root can read a snapshot, and only the login user can transfer a file."""
    source, copy = Path(params["src"]), Path(params["dest"])
    if not source.is_file():
        there = sorted(path.name for path in source.parent.glob(f"*{archive.SUFFIX}"))[-5:]
        raise SlipwayError(f"There is no file {source}.", remedy=f"Beside it are {', '.join(there)}." * bool(there))
    if job.change(f"copy {source} to {copy}"):
        files.copy(source, copy, mode=0o600)
        os.chown(copy, copy.parent.stat().st_uid, -1)
