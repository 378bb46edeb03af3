"""The life of one external etcd, in order, against the real program."""

import json
import shutil
import subprocess

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import credentials, layout, upkeep
from ansible_collections.slipway.k8s.plugins.module_utils._etcd.member import teardown
from ansible_collections.slipway.k8s.plugins.module_utils._host import certificates, net
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._components.etcd import pki

from tests.lab.machine import run
from tests.lab.programs import program
from tests.unit.planner.advice import told


class CutOff(BaseException):
    pass


def roll_call(machine):
    return sorted((each["name"], each["learner"]) for each in machine.seen()["view"]["members"])


def has_started(etcd, name):
    return any(each["name"] == name for each in etcd.members().values())


def term(machine):
    return json.loads(machine.etcdctl("endpoint", "status", "--write-out=json"))[0]["Status"]["raftTerm"]


def tend(machine, *, check=False, **params):
    params = {"address": machine.address, "snapshot_dir": None, "remove_members": [], **params}
    return machine.call(upkeep.tend, params, check=check).changes


def test_an_empty_host_bootstraps_only_when_told_to(machines):
    first = machines[0]
    with pytest.raises(SlipwayError, match="neither to bootstrap"):
        first.run()
    assert "bootstrap etcd" in first.run(found=True, check=True)
    assert not first.data_dir.exists()
    assert "bootstrap etcd" in first.run(found=True)
    assert first.run(found=True, check=True) == first.run(found=True) == []
    assert roll_call(first) == [("e1", False)]
    assert not first.seen()["holds_kubernetes"]
    first.etcdctl("put", "/registry/kept", "yes")


def test_only_a_certificate_of_its_ca_gets_in(machines):
    first = machines[0]
    assert net.ask(f"https://{first.address}:2379/health", context=net.tls(ca=None)).status == 0
    assert first.certify("api_server").changes
    stranger = pki.issue(authority=pki.new_authority(), name="stranger") | {"ca": first.authority["certificate"]}
    params = {"holder": "api_server", "addresses": [first.address], "credentials": stranger}
    with pytest.raises(SlipwayError, match="etcd to accept"):
        first.call(credentials.install, params, timeout=0)


def test_a_join_that_is_cut_off_twice_is_finished_and_the_primaryer_stays(machines, monkeypatch):
    first, second, third = machines
    before = term(first)

    def cut_off(*_):
        raise CutOff

    assert "join etcd" in second.run(peers=[first.address], check=True)
    assert roll_call(first) == [("e1", False)]
    with monkeypatch.context() as patch, pytest.raises(CutOff):
        patch.setattr(second.systemd, "start", cut_off)
        second.run(peers=[first.address])
    assert roll_call(first) == [("", True), ("e1", False)]
    with monkeypatch.context() as patch, pytest.raises(CutOff):
        patch.setattr(credentials.Etcd, "promote", lambda etcd, _: has_started(etcd, "e2") and cut_off())
        second.run(peers=[first.address])
    assert second.seen()["view"] == {"running": True, "healthy": False, "members": []}

    assert "promote e2 to a voter" in second.run(peers=[first.address])
    assert second.run(peers=[first.address], check=True) == second.run(peers=[first.address]) == []
    third.run(peers=[first.address, second.address])
    assert roll_call(third) == [("e1", False), ("e2", False), ("e3", False)]
    assert third.etcdctl("get", "/registry/kept", "--print-value-only") == "yes\n"
    assert term(first) == before
    assert first.seen()["holds_kubernetes"]


def test_a_new_certificate_is_served_without_a_restart(machines):
    third = machines[2]
    pid, before = third.systemd.process.pid, certificates.on_wire(third.address, 2379)
    third.certify(check=True)
    assert certificates.on_wire(third.address, 2379) == before
    third.certify()
    served = certificates.on_wire(third.address, 2379)
    assert before != served == certificates.on_disk(third.root / "etc/etcd/pki/member.crt")
    assert (third.run(), third.systemd.process.pid) == ([], pid)


def test_a_flag_that_etcd_does_not_know_is_undone(machines):
    with pytest.raises(SlipwayError, match="The previous files are back, and etcd runs with them"):
        machines[2].run(config={"snapshot-cuont": 5})
    assert machines[2].run() == []


def test_a_member_without_its_data_bootstraps_nothing_and_is_replaced(machines):
    first, _, third = machines
    third.systemd.stop(layout.UNIT)
    shutil.rmtree(third.data_dir)
    with third.entered():
        third.systemd.start(layout.UNIT)
    assert third.systemd.process.wait(30)
    assert not third.seen()["has_data"]
    with pytest.raises(SlipwayError, match="still has the member e3") as failure:
        third.run(peers=[first.address])
    assert told("Let it join anew with -e", str(failure.value)) == {"etcd_replace_members": third.address}

    removal = ["remove e3 from etcd"]
    assert tend(first, remove_members=[third.address], check=True) == removal
    assert tend(first, remove_members=[third.address]) == removal
    assert tend(first, remove_members=[third.address], check=True) == tend(first, remove_members=[third.address]) == []
    third.run(peers=[first.address])
    assert len(roll_call(third)) == 3


def test_a_removed_member_keeps_its_data_unless_it_is_to_be_replaced(machines):
    first, _, third = machines
    third.systemd.stop(layout.UNIT)
    tend(first, remove_members=[third.address])
    with pytest.raises(SlipwayError, match="holds one's data"):
        third.run(peers=[first.address])
    third.run(peers=[first.address], replace=True)
    assert len(roll_call(third)) == 3
    assert list(third.data_dir.glob("member.replaced/wal/*.wal"))


def test_a_snapshot_is_whole_and_private_and_the_oldest_goes(machines, tmp_path):
    for day in range(1, 6):
        (tmp_path / f"slipway-2001010{day}T000000Z.db").touch()
    (tmp_path / "mine.db").touch()
    tend(machines[0], snapshot_dir=str(tmp_path))
    mine, oldest, *_, newest = sorted(tmp_path.iterdir())
    assert (mine.name, oldest.name) == ("mine.db", "slipway-20010102T000000Z.db")
    assert newest.stat().st_mode & 0o077 == 0
    assert json.loads(machines[0].etcdctl("snapshot", "status", str(newest), "--write-out=json"))["totalKey"]


def test_the_manuals_restore_gives_one_member_that_others_join(machines, tmp_path):
    first, _, third = machines
    tend(first, snapshot_dir=str(tmp_path))
    for machine in machines:
        machine.systemd.stop(layout.UNIT)
    peer, restored = layout.peer_url(first.address), first.data_dir / "restored"
    options = ("--name=e1", f"--initial-cluster=e1={peer}", f"--initial-advertise-peer-urls={peer}")
    options += (f"--data-dir={restored}", "--bump-revision=1000000000", "--mark-compacted")
    run(program("etcdutl"), "snapshot", "restore", *tmp_path.iterdir(), *options)
    (first.data_dir / "member").rename(first.data_dir / "member.lost")
    (restored / "member").rename(first.data_dir / "member")
    first.run()
    third.run(peers=[first.address], replace=True)
    assert roll_call(third) == [("e1", False), ("e3", False)]
    assert third.etcdctl("get", "/registry/kept", "--print-value-only") == "yes\n"


def test_a_full_database_still_has_its_quorum_and_takes_a_larger_quota(machines):
    first = machines[0]
    assert not first.seen()["view"]["full"]
    first.run(config={"quota-backend-bytes": 1 << 20})
    with pytest.raises(subprocess.CalledProcessError):
        for _ in range(100):
            first.etcdctl("put", "one", "more" * 12500)
    view = first.seen()["view"]
    assert (view["healthy"], view["full"], len(view["members"])) == (True, True, 2)
    assert first.run(config={"quota-backend-bytes": 1 << 30})
    assert not first.seen()["view"]["full"]


def test_teardown_stops_it_and_deletes_only_its_data(machines):
    third = machines[2]
    (third.data_dir / "lost+found").mkdir()
    third.call(lambda _, job: teardown(job), {})
    assert third.systemd.process is None
    assert [path.name for path in third.data_dir.iterdir()] == ["lost+found"]
