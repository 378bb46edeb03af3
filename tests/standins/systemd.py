"""An in-memory stand-in for systemd, for unit tests of what sits above it."""

import time
from dataclasses import dataclass, field, replace

from ansible_collections.slipway.k8s.plugins.module_utils._host import converge, systemd

STOPPED = systemd.UnitStatus(
    exists=True, state="inactive", substate="dead", enabled=False, pid=0, restarts=0, started_at=0
)


@dataclass
class Systemd:
    units: dict = field(default_factory=dict)
    starts: list = field(default_factory=list)
    # Called at each start: whether the unit comes up with the files as they are now.
    works: object = lambda unit: True

    def install(self, monkeypatch):
        for name in ("status", "statuses", "reload_units", "enable", "disable", "stop", "start", "journal"):
            monkeypatch.setattr(systemd, name, getattr(self, name))
        monkeypatch.setattr(converge, "_STEADY_SECONDS", 0)
        return self

    def status(self, unit):
        return self.units.get(unit, STOPPED)

    def statuses(self, units):
        return {unit: self.status(unit) for unit in units}

    def reload_units(self):
        pass

    def enable(self, unit, *, reload=True):
        self.units[unit] = replace(self.status(unit), enabled=True)

    def disable(self, unit):
        self.units[unit] = replace(self.status(unit), enabled=False)

    def stop(self, unit):
        self.units[unit] = replace(STOPPED, exists=self.status(unit).exists, enabled=self.status(unit).enabled)

    def start(self, unit):
        self.starts.append(unit)
        state = "active" if self.works(unit) else "failed"
        self.units[unit] = replace(self.status(unit), state=state, pid=len(self.starts), started_at=time.time())

    def journal(self, unit, *, since=0, lines=25):
        return f"{unit}: the last words\n"
