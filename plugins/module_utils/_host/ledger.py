"""Which files are ours, so that we can remove them, and nothing else. It records ownership, never progress."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from . import files, state, systemd
from .wanted import Survey, text_fingerprint

# Hashing hundreds of megabytes would slow every run. Above this size a file is known by its stamp alone.
_HASH_LIMIT = 1 << 20
# systemd notes a start just after the fork, and some file systems round times up.
_START_SLACK = 0.5


@dataclass
class Entry:
    fingerprint: str
    restarts: bool
    # A program's size and time, as we installed it.
    stamp: list[int] | None = None


@dataclass
class Ledger:
    name: str
    unit: str | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    left_alone: list[str] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)

    @classmethod
    def load(cls, name: str) -> Ledger:
        record = state.load("owned", name) or {"name": name, "entries": {}}
        return cls(**{**record, "entries": {path: Entry(**entry) for path, entry in record["entries"].items()}})

    def save(self) -> None:
        state.save("owned", self.name, asdict(self))

    def original_of(self, path: str) -> Path:
        return state.path_of("replaced", self.name, path)

    def keep_original(self, path: str) -> None:
        if path in self.entries:
            return
        self.original_of(path).unlink(missing_ok=True)
        if os.path.lexists(path):
            state.prepare()
            files.clone(Path(path), self.original_of(path))

    def give_back(self, path: str) -> None:
        """Remove our file, and restore the one that it replaced."""
        if os.path.lexists(self.original_of(path)):
            files.clone(self.original_of(path), Path(path))
        else:
            Path(path).unlink(missing_ok=True)

    def remove_empty_directories(self) -> None:
        for directory in sorted(self.directories, reverse=True):
            with suppress(OSError):
                Path(directory).rmdir()

    def fingerprint_of(self, path: str) -> str:
        if Path(path).is_symlink():
            return f"link {Path(path).readlink()}"
        status = Path(path).stat()
        mode = status.st_mode & 0o7777
        entry = self.entries.get(path)
        if entry and entry.stamp == [status.st_size, status.st_mtime_ns]:
            return f"{mode:04o} {entry.fingerprint.split(' ', 1)[1]}"
        if status.st_size > _HASH_LIMIT or not Path(path).is_file():
            return "unknown"
        return text_fingerprint(Path(path).read_bytes(), mode)

    def survey(self, also: Iterable[str] = ()) -> Survey:
        paths = [path for path in {*self.entries, *self.left_alone, *also} if os.path.lexists(path)]
        read_at_start = [path for path, entry in self.entries.items() if entry.restarts]
        newest = max((os.lstat(path).st_mtime for path in read_at_start if path in paths), default=0)
        unit = systemd.status(self.unit) if self.unit else None
        return Survey(
            live={path: self.fingerprint_of(path) for path in paths},
            owned={path: entry.fingerprint for path, entry in self.entries.items()},
            read_at_start=read_at_start,
            active=bool(unit and unit.active),
            enabled=bool(unit and unit.enabled),
            stale=bool(unit and unit.active and unit.started_at and newest > unit.started_at + _START_SLACK),
            interrupted=state.load("undo", self.name) is not None,
        )


def survey_all() -> dict[str, Survey]:
    return {name: Ledger.load(name).survey() for name in state.names("owned")}
