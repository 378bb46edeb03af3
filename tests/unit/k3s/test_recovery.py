"""The wait after a reboot."""

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._host.waits import Clock
from ansible_collections.slipway.k8s.plugins.module_utils._k3s import health
from ansible_collections.slipway.k8s.plugins.module_utils._recovery import await_host


def test_it_wants_the_unit_running_and_a_status_that_is_newer_than_its_start(machine, monkeypatch):
    machine.ensure(cluster_init=True)
    machine.systemd.stop("k3s.service")
    machine.journal = "the last words"
    await_host({"ready": True}, Job(check_mode=True))
    with pytest.raises(SlipwayError, match=r"(?s)k3s.service to start.*the last words"):
        await_host({"ready": True}, Job(clock=Clock(0)))

    machine.journal = ""
    machine.systemd.start("k3s.service")
    started = machine.systemd.status("k3s.service").started_at
    heartbeats = [started - 60, started - 60, started + 1]
    monkeypatch.setattr(health, "awaited", lambda _, since, ready: "a status" if heartbeats.pop(0) < since else None)
    await_host({"ready": True}, Job())
    assert not heartbeats
