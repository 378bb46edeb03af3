"""Our own directory on a host: what we own, what we replaced, what we are about to change, and staged programs."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from . import files
from .errors import SlipwayError

ROOT = Path("/var/lib/slipway")
FORMAT = 1


def path_of(*parts: str) -> Path:
    return ROOT.joinpath(*(part.lstrip("/") for part in parts))


def prepare() -> None:
    """Copies of secret files are kept here, so only root may enter."""
    ROOT.mkdir(mode=0o700, parents=True, exist_ok=True)


def load(kind: str, name: str) -> dict[str, Any] | None:
    path = path_of(kind, f"{name}.json")
    text = files.read_text(path)
    if text is None:
        return None
    try:
        record: dict[str, Any] = json.loads(text)
    except ValueError as error:
        raise SlipwayError(f"{path} is damaged: {error}.", remedy="Restore it from a backup, or remove it.") from error
    if record.pop("format") > FORMAT:
        raise SlipwayError(f"{path} was written by a newer slipway.k8s.", remedy="Upgrade the collection.")
    return record


def save(kind: str, name: str, record: dict[str, Any]) -> None:
    prepare()
    files.write_text(path_of(kind, f"{name}.json"), json.dumps({"format": FORMAT, **record}, indent=1), mode=0o600)


def forget(kind: str, name: str) -> None:
    path_of(kind, f"{name}.json").unlink(missing_ok=True)


def names(kind: str) -> list[str]:
    return sorted(path.stem for path in path_of(kind).glob("*.json"))
