"""Each call of systemctl costs a process, and a reload a third of a second. Neither is made where it does nothing."""

from subprocess import CompletedProcess

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host import systemd
from ansible_collections.slipway.k8s.plugins.module_utils._host.converge import converge
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._host.wanted import File, ManagedUnit

RAN_BEFORE = {"ExecMainStartTimestampMonotonic": "5000000", "ExecMainStartTimestamp": "Thu 2026-01-01 00:00:00 UTC"}


@pytest.mark.parametrize(
    ("shown", "stops"),
    [
        ({}, False),
        ({"LoadState": "not-found"}, False),
        ({"ActiveState": "active"}, True),
        ({"ActiveState": "failed"}, True),
        ({"ActiveState": "activating"}, True),
        pytest.param({"Job": "17"}, True, id="a start is queued"),
        pytest.param(RAN_BEFORE, True, id="its starts count towards a limit"),
    ],
)
def test_only_a_unit_that_is_untouched_is_not_stopped(monkeypatch, shown, stops):
    properties, verbs = {"LoadState": "loaded", "ActiveState": "inactive", "SubState": "dead", "Job": "", **shown}, []

    def systemctl(argv, **_):
        verbs.append(argv[1])
        return CompletedProcess(argv, 0, "\n".join(map("=".join, properties.items())))

    monkeypatch.setattr(systemd, "run", systemctl)
    systemd.stop("demo.service")
    assert verbs == ["show", *["stop", "reset-failed"] * stops]


@pytest.fixture
def reloads(fake_systemd, monkeypatch):
    made = []

    def enable(unit, *, reload=True):
        made.extend([unit] * reload)
        fake_systemd.enable(unit)

    monkeypatch.setattr(systemd, "enable", enable)
    monkeypatch.setattr(systemd, "reload_units", lambda: made.append("all"))
    return made


@pytest.mark.parametrize(("unit", "at_first"), [("demo.timer", 0), ("demo.service", 1)])
def test_only_a_new_timer_starts_without_a_reload(reloads, fake_systemd, tmp_path, unit, at_first):
    def install(text):
        reloads.clear()
        converge(ManagedUnit("demo", (File(f"{tmp_path}/systemd/{unit}", text),), unit), Job())
        return len(reloads)

    assert (install("one"), install("two")) == (at_first, 1)
    fake_systemd.stop(unit)
    fake_systemd.disable(unit)
    assert install("three") == 1


@pytest.mark.parametrize(("name", "count"), [("demo.service.env", 0), ("demo.service.d/more.conf", 1)])
def test_an_environment_file_needs_no_reload(reloads, tmp_path, name, count):
    converge(ManagedUnit("demo", (File(f"{tmp_path}/systemd/{name}", "text"),)), Job())
    assert len(reloads) == count


def test_several_units_are_asked_for_at_once(monkeypatch):
    block, calls = "LoadState=loaded\nActiveState=active\nSubState=running\nMainPID={}\n", []

    def systemctl(argv, **_):
        calls.append(argv)
        return CompletedProcess(argv, 0, "\n".join(map(block.format, (0, 7, 0))))

    monkeypatch.setattr(systemd, "run", systemctl)
    assert (systemd.running([]), systemd.running(["a", "b", "c"]), len(calls)) == ([], ["b"], 1)
