"""The ledger says which files are ours, so that we remove nothing else. It records ownership, never progress."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from pathlib import Path

from . import files, machine, state, systemd
from .wanted import HEADER, File, Item, UnitState, text_fingerprint

# Hashing hundreds of megabytes would slow every run. Above this size a file is known by its stamp alone.
_HASH_LIMIT = 1 << 20
# systemd notes a start just after the fork, and some file systems round times up.
_START_SLACK = 0.5


@dataclass
class Entry:
    fingerprint: str
    restarts: bool
    # A binary's size and time, as we installed it.
    stamp: list[int] | None = None
    # Its modification time when we last started the service.
    read: int | None = None
    # The content of a file that is `recalled`.
    text: str | None = None

    def is_of(self, text: str) -> bool:
        return self.fingerprint.split()[1:] == text_fingerprint(text.encode(), 0).split()[1:]


def process_of(unit: systemd.UnitStatus) -> str:
    return f"{machine.boot_id()} {unit.pid}"


@dataclass
class Ledger:
    name: str
    unit: str | None = None
    entries: dict[str, Entry] = field(default_factory=dict)
    left_alone: list[str] = field(default_factory=list)
    directories: list[str] = field(default_factory=list)
    # The one that we last started, once it was verified.
    process: str = ""
    # The record is gone, and the entries are only those that could be recognised.
    lost: bool = False

    @classmethod
    def load(cls, name: str) -> Ledger:
        try:
            if record := state.load("owned", name):
                return cls(**{**record, "entries": {path: Entry(**each) for path, each in record["entries"].items()}})
        except (state.DamagedError, AttributeError, KeyError, TypeError):
            return cls._from_unit_file(name) or cls(name, lost=True)
        return cls._from_unit_file(name) or cls(name)

    @classmethod
    def _from_unit_file(cls, name: str) -> Ledger | None:
        for path in sorted(Path(systemd.UNIT_DIR).glob(f"{name}*.service")):
            if path.stem in (name, f"{name}-agent") and (files.read_lossy(path) or "").startswith(HEADER):
                ledger = cls(name, path.name, lost=True)
                ledger.entries[str(path)] = Entry(ledger.fingerprint_of(str(path)), restarts=True)
                return ledger
        return None

    def save(self) -> None:
        state.save("owned", self.name, asdict(self))

    def recognise(self, items: Iterable[Item]) -> None:
        """With the ledger lost, what lies where our files belong is ours, and must not be kept aside as another's."""
        if not self.lost:
            return
        for item in items:
            if os.path.lexists(item.path) and not (isinstance(item, File) and not item.owned):
                found = self.fingerprint_of(item.path)
                if found == item.fingerprint or not item.only_if_absent:
                    self.entries[item.path] = Entry(found, item.restarts)

    def as_written(self, path: str) -> str | None:
        """Returns a file of ours without any edit, or None if that cannot be told."""
        if not (entry := self.entries.get(path)) or self.lost:
            return None
        if entry.text is not None:
            return entry.text
        # A ledger without the text still has the fingerprint, which finds it before any lines that were appended.
        starts = accumulate((files.read_lossy(path) or "").splitlines(keepends=True))
        return next((text for text in starts if entry.is_of(text)), None)

    def note_files_read(self) -> None:
        """Call this just before the unit starts."""
        for path, entry in self.entries.items():
            entry.read = os.lstat(path).st_mtime_ns if entry.restarts and os.path.lexists(path) else None
        self.process = ""

    def _is_unread(self, path: str, unit: systemd.UnitStatus) -> bool:
        """Clocks can step and dates can be set, so the times are compared only where the ledger cannot tell."""
        entry, status = self.entries[path], os.lstat(path)
        if entry.read == status.st_mtime_ns:
            return False
        if entry.read is not None and self.process == process_of(unit):
            return True
        return bool(unit.started_at) and status.st_mtime > unit.started_at + _START_SLACK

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
        """Removes our file, and restores the one that it replaced."""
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

    def unit_state(self, also: Iterable[str] = (), unit: systemd.UnitStatus | None = None) -> UnitState:
        """`unit` is its unit's status, if the caller has asked for that already."""
        paths = [path for path in {*self.entries, *self.left_alone, *also} if os.path.lexists(path)]
        read_at_start = [path for path, entry in self.entries.items() if entry.restarts]
        unit = unit or (systemd.status(self.unit) if self.unit else None)
        return UnitState(
            live={path: self.fingerprint_of(path) for path in paths},
            owned={path: entry.fingerprint for path, entry in self.entries.items()},
            read_at_start=read_at_start,
            active=bool(unit and unit.active),
            enabled=bool(unit and unit.enabled),
            stale=bool(
                unit and unit.active and any(self._is_unread(each, unit) for each in read_at_start if each in paths)
            ),
            interrupted=self.name in state.names("undo"),
            damaged=self.lost or (self.name in state.names("owned") and not state.is_sound("owned", self.name)),
        )


def observe_units() -> dict[str, UnitState]:
    ledgers = {name: Ledger.load(name) for name in state.names("owned")}
    units = systemd.statuses([ledger.unit for ledger in ledgers.values() if ledger.unit])
    return {name: ledger.unit_state(unit=units.get(ledger.unit or "")) for name, ledger in ledgers.items()}
