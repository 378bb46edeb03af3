"""Verified releases, unpacked where no service reads them."""

from __future__ import annotations

import hashlib
import posixpath
import shutil
import tarfile
from collections.abc import Iterable
from pathlib import Path

from . import files, state
from .errors import SlipwayError
from .job import Job
from .wanted import Program


def directory_of(release: str) -> Path:
    return state.path_of("staged", release)


def source_of(program: Program) -> Path:
    source = directory_of(program.release) / program.member
    if not source.is_file():
        raise SlipwayError(
            f"{program.path} is to come from {source}, which does not exist.",
            remedy="Run the role, which downloads and stages it, or stage it with slipway.k8s.stage_releases.",
        )
    return source


def staged() -> list[str]:
    return sorted(path.name for path in state.path_of("staged").glob("[!.]*"))


def discard(releases: Iterable[str]) -> None:
    for release in releases:
        if directory_of(release).exists():
            # Renamed first: a release that is there at all is whole.
            doomed = directory_of(f".{release}")
            shutil.rmtree(doomed, ignore_errors=True)
            shutil.rmtree(directory_of(release).rename(doomed))


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def unpack(source: Path, directory: Path) -> None:
    """Regular files only, and none outside `directory`."""
    try:
        with tarfile.open(source, "r|*") as archive:
            for member in archive:
                content = archive.extractfile(member) if member.isfile() else None
                if content:
                    with files.replacing(
                        directory / posixpath.normpath(f"/{member.name}").lstrip("/"), mode=0o755
                    ) as out:
                        shutil.copyfileobj(content, out)
    except tarfile.TarError as error:
        raise SlipwayError(f"{source.name} is not a readable tar archive: {error}.") from error


def stage(job: Job, *, release: str, source: str, sha256: str, member: str | None) -> None:
    """`source` is one file, to be known as `member`; or, without that, a tar archive."""
    if directory_of(release).exists() or not job.change(f"stage {release}"):
        return
    if (found := sha256_of(Path(source))) != sha256:
        raise SlipwayError(
            f"{release} reached the host with SHA-256 {found}, not {sha256}. It was not kept.",
            remedy="Run again. If the host downloads for itself, check its proxy and the download address.",
        )
    state.prepare()
    draft = directory_of(f".{release}")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    if member:
        files.copy(source, draft / member, mode=0o755)
    else:
        unpack(Path(source), draft)
    draft.rename(directory_of(release))
