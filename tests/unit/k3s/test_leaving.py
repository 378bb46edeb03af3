"""A server's way out, and the join address of those that stay."""

from types import SimpleNamespace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import DeadlineError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._host.waits import Clock
from ansible_collections.slipway.k8s.plugins.module_utils._k3s import health, layout, leaving

OLD, NEW = "https://192.0.2.1:6443", "https://192.0.2.2:6443"


@pytest.mark.parametrize("server", [NEW, None])
def test_the_join_address_changes_once_and_nothing_restarts(machine, server):
    machine.ensure(server=OLD, token="a password")
    before, starts = layout.read(layout.MEMBERSHIP), len(machine.systemd.starts)
    jobs = [Job(check) for check in (True, False, True, False)]
    for job in jobs:
        leaving.change_join_address({"server": server}, job)
    assert [bool(job.changes) for job in jobs] == [True, True, False, False]
    after = layout.read(layout.MEMBERSHIP)
    assert (after.get("server"), after["token"]) == (server, before["token"])
    assert not machine.ensure().changes
    assert len(machine.systemd.starts) == starts


@pytest.mark.parametrize("is_removed", [True, False])
def test_a_server_is_stopped_only_once_etcd_has_removed_it(machine, monkeypatch, is_removed):
    machine.ensure(server=OLD, token="a password")
    nodes = [{"kind": "Node", "apiVersion": "v1", "metadata": {"name": "one"}}]

    def delete(_):
        nodes.clear()
        if is_removed:
            (machine.root / "data/server/db/etcd/tombstone").touch()

    monkeypatch.setattr(leaving, "Kubectl", lambda *_, **__: SimpleNamespace(find=lambda _: nodes, delete=delete))
    monkeypatch.setattr(health, "etcd_health", lambda _: 503)
    params = {"kubectl": [], "kubeconfig": "", "server": NEW}
    leaving.leave(params, Job(check_mode=True))
    assert nodes
    if is_removed:
        leaving.leave(params, Job())
        leaving.leave(params, again := Job())
        assert not again.changes
    else:
        with pytest.raises(DeadlineError, match="to remove this server"):
            leaving.leave(params, Job(clock=Clock(0)))
    assert machine.systemd.status("k3s.service").active != is_removed
