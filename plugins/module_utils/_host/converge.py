"""Converges a managed unit: it applies the differences, verifies them with a probe, and undoes them on failure."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from . import diffs, files, room, staging, state, systemd, undo
from .errors import SlipwayError
from .job import Job
from .ledger import Entry, Ledger, process_of
from .redact import redact_text
from .waits import Clock, wait_for
from .wanted import Binary, Differences, File, ManagedUnit, UnitState, differences, is_left_alone

# Is given the time of the restart, so that it can tell fresh evidence from stale. Otherwise as `waits.Probe`.
ServiceProbe = Callable[[float], "str | None"]

_STEADY_SECONDS = 2
_CRASHES_TOLERATED = 1
_UNDO_SECONDS = 180
_ROLLED_BACK = "The previous files are back"


def _ledger_of(service: ManagedUnit) -> Ledger:
    ledger = Ledger.load(service.name)
    ledger.unit = service.unit
    ledger.recognise(service.items)
    return ledger


def unit_state(service: ManagedUnit) -> UnitState:
    return _ledger_of(service).unit_state(item.path for item in service.items)


def _touched(service: ManagedUnit, found: Differences) -> list[str]:
    return [*(item.path for item in found.write), *found.remove, *service.displaced]


def require_installable(service: ManagedUnit, found: Differences) -> None:
    """Checks before the first write that the staged binaries are intact, and that old and new files have room."""
    binaries = [item for item in found.write if isinstance(item, Binary)]
    staging.verify(binaries)
    owned = _ledger_of(service).entries
    foreign = [item.path for item in found.write if item.path not in owned and item.path not in service.displaced]
    writes: list[tuple[str | Path, int]] = [
        *((item.path, staging.source_of(item).stat().st_size) for item in binaries),
        *((item.path, len(item.content)) for item in found.write if isinstance(item, File)),
        *undo.copies(service.name, _touched(service, found) if found.restart else ()),
        *((state.path_of("replaced", path), os.lstat(path).st_size) for path in foreign if os.path.lexists(path)),
    ]
    room.require(writes, f"change {service.name}")


def _memo_key(service: ManagedUnit) -> str:
    return f"{service.unit or service.name} activated at"


def is_activated(service: ManagedUnit, job: Job) -> bool:
    """Says whether an earlier call of this task has applied the files, so that only the probe is left."""
    return _memo_key(service) in job.clock.memo


def converge(
    service: ManagedUnit,
    job: Job,
    *,
    probe: ServiceProbe = lambda since: None,
    activate: Callable[[], None] | None = None,
    explain: Callable[[str], str] = lambda journal: "",
    irreversible: str = "",
) -> None:
    """Brings `service` to its wanted state, with at most one restart.

    `activate` replaces the plain restart of the unit. `explain` turns the journal into a remedy. `irreversible` forbids
    the undo, and says what to do instead.
    """
    activation = _Activation(service, probe, activate)
    memo_key = _memo_key(service)
    found = None
    if memo_key not in job.clock.memo:
        seen = unit_state(service)
        found = differences(service, seen)
        report(service, found, seen, job)
        if job.check_mode:
            return
        require_installable(service, found)
        if not found.restart:
            _apply(service, found, seen)
            staging.discard(found.artifacts)
            return
        was_running = seen.active or (not service.unit and bool(seen.owned))
        undo.begin(service.name, _touched(service, found), was_running=was_running)
        job.clock.memo[memo_key] = time.time()
    elif job.clock.memo[memo_key] is None:
        return
    try:
        if found is not None:
            _apply(service, found, seen)
            _note(service, verified=False)
            job.clock.memo[memo_key] = activation.activate()
        activation.verify(job.clock.memo[memo_key], job.clock)
    except (SlipwayError, OSError) as error:
        failure = error if isinstance(error, SlipwayError) else SlipwayError(f"{error}.")
        log = systemd.journal(service.unit, since=job.clock.memo[memo_key], lines=400) if service.unit else ""
        job.values["journal"] = redact_text(log)
        advice = explain(log)
        afterwards = irreversible or activation.roll_back()
        if afterwards.startswith(_ROLLED_BACK):
            job.values["rolled_back"] = service.name
        raise SlipwayError(
            f"{service.name} did not come up. {failure.what}",
            evidence="\n".join([failure.evidence, *job.values["journal"].splitlines()[-20:]]),
            remedy=" ".join(filter(None, (failure.remedy, advice, afterwards))),
        ) from error
    job.clock.memo[memo_key] = None
    _note(service, verified=True)
    undo.clear(service.name)
    staging.discard(item.release for item in service.items if isinstance(item, Binary))


def _note(service: ManagedUnit, *, verified: bool) -> None:
    """Records which files the new process reads and, once it is verified, which process that is."""
    if service.unit:
        ledger = Ledger.load(service.name)
        if verified:
            ledger.process = process_of(systemd.status(service.unit))
        else:
            ledger.note_files_read()
        ledger.save()


def retire(name: str, job: Job) -> None:
    """Stops a managed unit, removes its files, and restores those that they replaced."""
    if name not in state.names("owned"):
        return
    ledger = Ledger.load(name)
    if ledger.lost:
        job.warnings.append(f"The list of {name}'s files is damaged, so its binary and settings may be left behind.")
    if ledger.unit and job.change(f"stop {ledger.unit}"):
        systemd.stop(ledger.unit)
        systemd.disable(ledger.unit)
    for path in ledger.entries:
        if job.change(f"remove {path}"):
            ledger.give_back(path)
    if job.check_mode:
        return
    ledger.remove_empty_directories()
    if any(map(_is_unit_file, ledger.entries)):
        systemd.reload_units()
    undo.clear(name)
    state.forget("owned", name)
    shutil.rmtree(state.path_of("replaced", name), ignore_errors=True)


def _is_unit_file(path: str) -> bool:
    """A unit reads its environment file at each start, with no reload."""
    return "/systemd/" in path and not path.endswith(".env")


def _left_over(service: ManagedUnit) -> list[str]:
    """Returns the predecessor's files that none of ours replaces."""
    ours = {item.path for item in service.items}
    return [path for path in service.displaced if path not in ours and os.path.lexists(path)]


def _displace(service: ManagedUnit, unit: str) -> None:
    """The unit stops while its file is there: without one, systemd would kill its pods too."""
    if unit != service.unit:
        systemd.stop(unit)
        systemd.disable(unit)
    for path in map(Path, _left_over(service)):
        path.unlink()
        if path.parent.suffix == ".d":
            with suppress(OSError):
                path.parent.rmdir()
    systemd.reload_units()


def report(
    service: ManagedUnit,
    found: Differences,
    seen: UnitState,
    job: Job,
    read: Callable[[str], str | None] = files.read_lossy,
) -> None:
    for item in found.write:
        # Another tool's unit can hold a token among its flags, where no key marks it.
        is_read = isinstance(item, File) and item.path not in service.displaced
        diffs.report(item, found, seen, read(item.path) if is_read else None, job)
    for path in (*found.remove, *_left_over(service)):
        job.change(f"remove {path}")
    if found.mend_ledger:
        job.change(f"mend the ledger of {service.name}")
    both = f"enable and start {service.unit}" if found.enable and found.restart and not seen.active else ""
    if found.enable:
        job.change(f"enable {service.unit}", line=both)
    if found.restart and service.unit:
        job.change(f"restart {service.unit}: {found.restart}" if seen.active else f"start {service.unit}", line=both)
    elif found.restart and not (found.write or found.remove):
        job.change(f"verify {service.name}: {found.restart}")


def _apply(service: ManagedUnit, found: Differences, seen: UnitState) -> None:
    """The ledger is written first, so that no file of ours is ever unaccounted for."""
    ledger = _ledger_of(service)
    now = time.time_ns() // 10**9 * 10**9  # Whole seconds survive every file system.
    ledger.lost = ledger.lost and service.partial
    unlisted = ledger.left_alone if service.partial else []
    ledger.left_alone = [*unlisted, *(item.path for item in service.items if is_left_alone(item, seen))]
    for item in service.items:
        if item.path in ledger.left_alone or (isinstance(item, File) and not item.owned):
            ledger.entries.pop(item.path, None)
        elif item in found.write or item.path not in ledger.entries:
            if item.path not in service.displaced:
                ledger.keep_original(item.path)
            stamp = [staging.source_of(item).stat().st_size, now] if isinstance(item, Binary) else None
            ledger.entries[item.path] = Entry(item.fingerprint, item.restarts, stamp)
            made = map(str, files.missing_parents(item.path))
            ledger.directories = sorted({*ledger.directories, *made})
        else:
            ledger.entries[item.path].fingerprint = item.fingerprint
        if isinstance(item, File) and item.recalled:
            ledger.entries[item.path].text = item.content
    if found.mend_ledger or ledger != Ledger.load(service.name):
        ledger.save()

    for item in found.write:
        if isinstance(item, File):
            files.write_text(item.path, item.content, mode=item.mode)
        elif isinstance(item, Binary):
            files.copy(staging.source_of(item), item.path, mode=item.mode, mtime_ns=now)
        else:
            files.write_link(item.path, item.target)
    if not service.partial and (dropped := ledger.entries.keys() - {item.path for item in service.items}):
        for path in dropped:
            ledger.give_back(path)
            del ledger.entries[path]
        ledger.save()
        ledger.remove_empty_directories()

    touched = [*(item.path for item in found.write), *found.remove]
    if found.enable and service.unit:
        # No unit names a new timer, so systemd knows nothing of it yet, and reads its files when it starts.
        is_new_timer = service.unit.endswith(".timer") and not (seen.live or seen.active)
        systemd.enable(service.unit, reload=not is_new_timer)
    elif (found.restart and service.unit) or any(map(_is_unit_file, touched)):
        systemd.reload_units()


class _Activation:
    """Makes a service follow its files, and proves that it did."""

    def __init__(self, service: ManagedUnit, probe: ServiceProbe, activate: Callable[[], None] | None) -> None:
        self._service = service
        self._probe = probe
        self._activate = activate

    def activate(self) -> float:
        unit = self._service.unit
        if self._service.predecessor:
            _displace(self._service, self._service.predecessor.unit)
        if unit and not self._activate:
            systemd.stop(unit)
        since = time.time()
        if self._activate:
            self._activate()
        elif unit:
            systemd.start(unit)
        return since

    def verify(self, since: float, clock: Clock) -> None:
        wait_for(lambda: self._unsteady() or self._probe(since), clock, interval=0.5)

    def _unsteady(self) -> str | None:
        unit = self._service.unit
        if not unit:
            return None
        status = systemd.status(unit)
        if status.state == "failed" or status.restarts > _CRASHES_TOLERATED:
            raise SlipwayError(f"{unit} exits after it starts.")
        if not status.active:
            return f"{unit} to start"
        if status.pid and time.time() - status.started_at < _STEADY_SECONDS:
            return f"{unit} to stay up"
        return None

    def roll_back(self) -> str:
        """Undoes the change, and says how that went."""
        name, unit = self._service.name, self._service.unit
        was_running, predecessor = undo.was_running(name), self._service.predecessor
        former = self
        try:
            if unit and (predecessor or (undo.is_first_install(name) and not was_running)):
                systemd.stop(unit)
                systemd.disable(unit)
            restored = undo.restore(name)
            if unit:
                systemd.reload_units()
            if predecessor:
                systemd.enable(predecessor.unit)
                former = _Activation(ManagedUnit(name, (), predecessor.unit), self._probe, None)
            if restored and was_running:
                former.verify(former.activate(), Clock(_UNDO_SECONDS))
        except (SlipwayError, OSError) as error:
            return f"Rolling back to the previous files failed too: {error}"
        undo.clear(name)
        if not restored:
            return "No file had changed, so there was nothing to undo."
        return _ROLLED_BACK + (f", and {name} runs with them." if was_running else ".")
