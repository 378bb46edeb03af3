"""Stages verified artifacts, unpacked where no service reads them."""

from __future__ import annotations

import hashlib
import json
import posixpath
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from . import archives, files, room, state, undo
from .errors import SlipwayError
from .job import Job
from .ledger import Ledger
from .wanted import Binary

_SUMS = ".sha256.json"


def directory_of(artifact: str) -> Path:
    return state.path_of("staged", artifact)


def source_of(binary: Binary) -> Path:
    source = directory_of(binary.release) / binary.member
    if not source.is_file():
        raise SlipwayError(
            f"{binary.path} is to come from {source}, which does not exist.",
            remedy="Run the role, which downloads and stages it, or stage it with slipway.k8s.stage_releases.",
        )
    return source


def _sums(directory: Path) -> dict[str, str] | None:
    """Returns the checksums by member, or None if their list is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((directory / _SUMS).read_bytes()))
    return None


def is_intact(artifact: str) -> bool:
    directory = directory_of(artifact)
    sums = _sums(directory)
    return sums is not None and all(
        (directory / member).is_file() and sha256_of(directory / member) == expected
        for member, expected in sums.items()
    )


def verify(binaries: Iterable[Binary]) -> None:
    """The observation has verified them too, but a module may be used alone, and a rolling change can take long."""
    for binary in binaries:
        source = source_of(binary)
        expected = (_sums(directory_of(binary.release)) or {}).get(binary.member)
        if expected and (found := sha256_of(source)) != expected:
            raise SlipwayError(
                f"{source} is damaged: its SHA-256 is {found}, not {expected}. It was not installed.",
                remedy="Run again, which stages it anew.",
            )


def _artifacts() -> list[str]:
    return sorted(path.name for path in state.path_of("staged").glob("[!.]*"))


def _name_of(artifact: str) -> str:
    return re.split(r"-v?\d", artifact)[0]


def _require_room_to_install(artifacts: Iterable[str]) -> None:
    """These replace the artifacts in the ledgers. Converge checks again, but that is after the drain."""
    staged_as = {_name_of(artifact): directory_of(artifact) for artifact in artifacts}
    writes: list[tuple[str | Path, int]] = []
    for name in state.names("owned"):
        for path, entry in Ledger.load(name).entries.items():
            directory = staged_as.get(_name_of(entry.fingerprint.partition(" release ")[2]))
            if directory and entry.stamp:
                namesakes = (each.stat().st_size for each in directory.rglob(Path(path).name) if each.is_file())
                writes += [(path, max(namesakes, default=entry.stamp[0])), *undo.copies(name, [path])]
    room.require(writes, "install the new binaries and keep the old ones for an undo")


def staged() -> list[str]:
    """Returns the artifacts that are ready to be installed. An installed one is no longer here."""
    intact = list(filter(is_intact, _artifacts()))
    try:
        if intact:
            _require_room_to_install(intact)
    except SlipwayError:
        return []
    return intact


def discard(artifacts: Iterable[str]) -> None:
    for artifact in artifacts:
        if directory_of(artifact).exists():
            # Renamed first: an artifact that is there at all is whole.
            doomed = directory_of(f".{artifact}")
            shutil.rmtree(doomed, ignore_errors=True)
            shutil.rmtree(directory_of(artifact).rename(doomed))


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def unpack(source: Path, directory: Path) -> None:
    """Unpacks regular files only, and none outside `directory`."""
    with source.open("rb") as stream:
        kind, read = ("zip", archives.files_in_zip) if stream.read(4) == b"PK\3\4" else ("tar", archives.files_in_tar)
    try:
        for name, size, content in read(source):
            path = directory / posixpath.normpath(f"/{name}").lstrip("/")
            room.require([(path, size)], f"unpack {source.name}")
            with files.replacing(path, mode=0o755) as out:
                shutil.copyfileobj(content, out)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise SlipwayError(f"{source.name} is not a readable {kind} archive: {error}.") from error


def _is_installed(artifact: str) -> bool:
    entries = (entry for name in state.names("owned") for entry in Ledger.load(name).entries.values())
    return any(entry.fingerprint.endswith(f" release {artifact}") for entry in entries)


def stage(job: Job, *, release: str, source: str, sha256: str, member: str | None) -> None:
    """`source` is one file, to be known as `member`; or, without that, a tar or zip archive."""
    if not is_intact(release):
        # Installing discards the copy. It is made again for a repair or a move, which report their own change.
        if not _is_installed(release):
            job.change(f"stage {release}")
        if not job.check_mode:
            _put(release, source, sha256, member)
    _require_room_to_install(_artifacts())


def _put(artifact: str, source: str, sha256: str, member: str | None) -> None:
    if (found := sha256_of(Path(source))) != sha256:
        raise SlipwayError(
            f"{artifact} reached the host with SHA-256 {found}, not {sha256}. It was not kept.",
            remedy="Run again. If the host downloads for itself, check its proxy and the download address.",
        )
    state.prepare()
    discard([artifact])
    draft = directory_of(f".{artifact}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        if member:
            room.require([(draft / member, Path(source).stat().st_size)], f"stage {artifact}")
            files.copy(source, draft / member, mode=0o755)
            sums = {member: sha256}
        else:
            unpack(Path(source), draft)
            sums = {str(path.relative_to(draft)): sha256_of(path) for path in draft.rglob("*") if path.is_file()}
        files.write_text(draft / _SUMS, json.dumps(sums))
        draft.rename(directory_of(artifact))
    finally:
        shutil.rmtree(draft, ignore_errors=True)
