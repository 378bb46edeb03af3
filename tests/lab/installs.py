"""The collection as a user gets it: installed by ansible-galaxy, away from the checkout."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from .machine import PROJECT, run


def from_tarball(directory: Path) -> Path:
    """Returns `directory`, which has become a path of collections."""
    _galaxy(directory, "build", PROJECT)
    _galaxy(directory, "install", *directory.glob("*.tar.gz"))
    return directory


def from_git_url(directory: Path) -> Path:
    """Likewise, through a repository of its own, so that changes which are not yet committed count."""
    repository = copy_of_checkout(directory / "repository")
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for command in (("init",), ("add", "."), (*identity, "commit", "--message=All")):
        run("git", *command, cwd=repository)
    _galaxy(directory, "install", f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    return directory


def copy_of_checkout(path: Path) -> Path:
    return shutil.copytree(PROJECT, path, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__", "tests"))


def _galaxy(directory: Path, *arguments: str | Path) -> None:
    environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(directory)}
    run(Path(sys.executable).with_name("ansible-galaxy"), "collection", *arguments, cwd=directory, env=environment)
