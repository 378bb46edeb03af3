"""A reboot, a restore and a removal, with an external etcd."""

import re

import pytest

from tests.lab.reboots import restarting

pytestmark = pytest.mark.long

CONFIRMED = {"slipway_confirm": "lab"}


def members(etcdctl):
    return sorted(each["name"] for each in etcdctl("member list")["members"] if not each.get("isLearner"))


def test_a_member_of_etcd_reboots_before_a_worker(lab, play, get, etcdctl):
    for name in ("w2", "e2"):
        lab.exec(name, "touch /run/reboot-required")
    with restarting(lab, "w2", "e2") as rebooted:
        play("playbooks/reboot.yml", variables={"slipway_reboot": "needed"})
    assert rebooted == ["e2", "w2"]
    assert [each["health"] for each in etcdctl("endpoint health --cluster")] == [True] * 3
    assert "unschedulable" not in get("node", "w2")["spec"]


def test_a_restore_onto_the_same_hosts_sets_their_data_aside(lab, play, kubectl, etcdctl, tmp_path):
    archive = tmp_path / "lab.tar.gz"
    kubectl("create", "configmap", "earlier")
    play("playbooks/snapshot.yml", variables={"slipway_snapshot_dest": str(archive)})
    kubectl("create", "configmap", "later")

    run = play("playbooks/restore.yml", variables={"slipway_restore_from": str(archive), **CONFIRMED})
    print(f"restore: {run.seconds:.0f} s")

    found = kubectl("get", "configmap", "earlier", "later", "--ignore-not-found", "--output=name")
    assert found.split() == ["configmap/earlier"]
    assert members(etcdctl) == ["cp2", "e1", "e2"]
    for name in members(etcdctl):
        assert lab.exec(name, "find /var/backups/slipway/before-restore-* -name db").stdout
    assert play().changed == 0


def test_a_dead_control_plane_leaves_etcd_and_the_api_server_that_stays(lab, play, get, etcdctl):
    lab.stop("cp2")
    try:
        play("playbooks/remove_nodes.yml", variables={"remove_nodes": "cp2", **CONFIRMED})
    finally:
        lab.wipe("cp2")
    assert members(etcdctl) == ["e1", "e2"]
    assert [node["metadata"]["name"] for node in get("nodes")["items"]] == ["cp1", "w1", "w2"]
    command = lab.exec("cp1", "cat /proc/$(pidof kube-apiserver)/cmdline").stdout
    endpoints = re.search("--etcd-servers=([^\0]*)", command)[1].split(",")
    assert endpoints == sorted(f"https://{lab.address(name)}:2379" for name in ("e1", "e2"))
