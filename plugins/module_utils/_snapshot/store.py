"""The directory in which a server keeps its snapshots, and the data that a restore has set aside."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._host import state
from .._host.errors import SlipwayError
from .._host.job import Job
from . import archive

# Where a restore unpacks the archive.
UNPACKED = state.path_of("restore")

_NAME = re.compile(rf"(?P<cluster>.+)-(?P<stamp>\d{{8}}T\d{{6}}Z)-(?P<kind>[a-z]+){re.escape(archive.SUFFIX)}")
_SCRATCH = ".slipway-scratch-"
_ABANDONED_SECONDS = 3600


def stamp() -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())


def name_of(cluster_name: str, taken: str, kind: str) -> str:
    """`taken` is a stamp. Each `kind`, one word, has its own retention."""
    return f"{cluster_name}-{taken}-{kind}{archive.SUFFIX}"


def _archives(directory: Path, cluster_name: str) -> dict[str, list[Path]]:
    """By kind, the oldest first."""
    found: dict[str, list[Path]] = {}
    for path in sorted(directory.glob(f"*{archive.SUFFIX}")):
        if (parts := _NAME.fullmatch(path.name)) and parts["cluster"] == cluster_name:
            found.setdefault(parts["kind"], []).append(path)
    return found


def newest(directory: str, cluster_name: str) -> list[dict[str, Any]]:
    """One of each kind, with its age in seconds and the version that it is of."""
    return [
        {
            "kind": kind,
            "path": str(path),
            "age": max(time.time() - path.stat().st_mtime, 0),
            "version": archive.version_in(path),
        }
        for kind, (*_, path) in _archives(Path(directory), cluster_name).items()
    ]


def _prune(path: Path, keep: int, job: Job) -> None:
    """The one just written stays, even if a clock that was wrong has made others look newer."""
    parts = _NAME.fullmatch(path.name)
    others = [each for each in _archives(path.parent, parts["cluster"])[parts["kind"]] if each != path] if parts else []
    for older in others[::-1][keep - 1 :]:
        job.change(f"remove {older}")
        older.unlink()


@dataclass
class Draft:
    # Private, and on the disk that the archive goes to.
    scratch: Path
    # By their names in the archive.
    files: dict[str, Path] = field(default_factory=dict)
    about: archive.About | None = None


@contextmanager
def saving(params: Mapping[str, Any], job: Job) -> Iterator[Draft]:
    """Packs what the block has put into the draft as `path`, for `cluster_name`. Only `keep` of its kind stay."""
    path, created = Path(params["path"]), time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left in path.parent.glob(f"{_SCRATCH}*"):
        if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(left)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=path.parent) as scratch:
        draft, packed = Draft(Path(scratch)), Path(scratch, path.name)
        yield draft
        if draft.about is None:
            raise SlipwayError("A snapshot must say which cluster it is of.")
        archive.write(packed, draft.about, draft.files, cluster_name=params["cluster_name"], created=created)
        archive.read(packed, label=str(path))
        packed.replace(path)
    _prune(path, params["keep"], job)


def move_aside(path: Path, directory: Path, known_as: Path, job: Job) -> None:
    """Below `directory`, with the whole path that it is `known_as`. Nothing is overwritten."""
    target = directory / known_as.relative_to("/")
    while os.path.lexists(target):
        target = target.with_name(f"{target.name}+")
    if job.change(f"move {known_as} to {target}"):
        for private in (directory.parent, directory):
            private.mkdir(mode=0o700, parents=True, exist_ok=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, target)


def set_aside(paths: Iterable[str | Path], directory: str, job: Job) -> None:
    """Those that exist."""
    for path in (Path(each) for each in paths if os.path.lexists(each)):
        move_aside(path, Path(directory), path, job)
