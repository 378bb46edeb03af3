"""Makes the data of a new one-member etcd from a snapshot, or from a member's own database. It starts nothing."""

from __future__ import annotations

import json
import secrets
import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._host import staging, state, systemd, undo
from .._host.commands import run
from .._host.errors import SlipwayError
from .._host.job import Job
from .._host.wanted import Program
from .._snapshot import archive, restoring, store
from . import layout, wanted

Params = Mapping[str, Any]

ARGUMENT_SPEC = {
    "aside": {"type": "path", "required": True},
    "data_dir": {"type": "path"},
    "source": {"choices": ["snapshot", "survivor"]},
    **{name: {} for name in ("name", "address", "version", "architecture")},
}
REQUIRED_BY = {"source": ("data_dir", "name", "address", "version", "architecture")}

# More than etcd can write.
_REVISIONS_PER_SECOND = 100_000
_BUMP_IF_THE_CLOCK_IS_BEHIND = 10**9
# In the data directory, for the moment of the exchange.
_INCOMING, _OUTGOING = "member.incoming", "member.outgoing"


def _prepared() -> Path:
    return state.path_of("restored-etcd")


def _bump(revision: int) -> int:
    """A watcher that has seen a later revision would wait for it in silence, with a stale cache.

    Going by the clock passes every revision that any client knows, also after earlier restores.
    """
    gap = int(time.time() * _REVISIONS_PER_SECOND) - revision
    return gap if gap > 0 else _BUMP_IF_THE_CLOCK_IS_BEHIND


def _rebuild(database: Path, params: Params, job: Job, *options: str) -> None:
    member = f"{wanted.archive_name(params)}/etcdutl"
    snapshot = [str(staging.source_of(Program("etcdutl", wanted.release(params), member))), "snapshot"]
    status = run([*snapshot, "status", str(database), "--write-out=json"], timeout=job.clock.remaining)
    peer = layout.peer_url(params["address"])
    flags = {
        "data-dir": _prepared(),
        "name": params["name"],
        "initial-cluster": f"{params['name']}={peer}",
        "initial-advertise-peer-urls": peer,
        # So that no former member, should it come back, is taken for one of the new etcd.
        "initial-cluster-token": secrets.token_hex(8),
        "bump-revision": _bump(json.loads(status.stdout)["revision"]),
        "mark-compacted": "true",
    }
    state.prepare()
    shutil.rmtree(_prepared(), ignore_errors=True)
    command = [*snapshot, "restore", str(database), *(f"--{flag}={value}" for flag, value in flags.items()), *options]
    run(command, timeout=job.clock.remaining)


def prepare(params: Params, job: Job) -> None:
    """While the cluster still runs, so that a database which etcd cannot read has stopped nothing."""
    if job.change("make etcd's new data from the snapshot"):
        _rebuild(store.UNPACKED / archive.DATABASE, params, job)
        (store.UNPACKED / archive.DATABASE).unlink()


def exchange(params: Params, job: Job) -> None:
    """etcd must be stopped. With a `source`, new data takes the place of that which is set aside."""
    data, incoming, outgoing = (Path(params["data_dir"], name) for name in (layout.DATA, _INCOMING, _OUTGOING))
    is_survivor = params["source"] == "survivor"
    if is_survivor and not (data.exists() or incoming.exists()):
        raise SlipwayError(f"There is no {data}, so this host is no survivor.", remedy="Restore a snapshot.")
    if params["source"] and job.change(f"give etcd the data of the {params['source']}"):
        # Otherwise the survivor was cut off between the two renames below.
        if data.exists() or not is_survivor:
            if is_survivor:
                _rebuild(data / "snap/db", params, job, "--skip-hash-check")
            shutil.rmtree(incoming, ignore_errors=True)
            data.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.move(_prepared() / layout.DATA, incoming)
            _prepared().rmdir()
            run(["sync", "--file-system", str(incoming)], timeout=job.clock.remaining)
        # A move to another disk takes time, during which `data` would be neither whole nor gone.
        store.set_aside([outgoing], params["aside"], job)
        if data.exists():
            data.rename(outgoing)
        incoming.rename(data)
        if outgoing.exists():
            store.move_aside(outgoing, Path(params["aside"]), data, job)
    else:
        store.set_aside([data, incoming, outgoing], params["aside"], job)


def restore_member(params: Params, job: Job) -> None:
    """On a member of an external etcd."""
    if params["state"] == "prepared":
        prepare(params, job)
        return
    if job.change(f"stop {layout.UNIT}"):
        systemd.stop(layout.UNIT)
        undo.clear("etcd")
    exchange(params, job)
    if not job.check_mode:
        restoring.discard_unpacked()
