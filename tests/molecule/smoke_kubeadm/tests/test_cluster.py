"""One control plane and one worker. Each test starts where the one before it ended."""

import json

import pytest

from tests.lab.evidence import process_ids
from tests.lab.verification import Table, leftovers

HOSTS = ("cp", "worker")


@pytest.fixture
def pids(lab):
    return lambda: {name: process_ids(lab, name) for name in HOSTS}


def test_an_unchanged_run_is_short(play):
    run = play()
    assert run.changed == 0
    assert 1 <= run.output.count("\nPLAY [") <= 6
    assert run.executions["worker"] == {"host_info": 1}
    assert not {"addon_info", "slurp"} & run.executions["cp"].keys()


def test_the_kubeconfig_is_read_only_if_the_controllers_copy_will_not_do(lab, play):
    run = play("site.yml", "--tags=kubeconfig")
    assert (run.changed, run.executions["cp"]) == (0, {"host_info": 1})
    saved = lab.kubeconfig.read_text()
    lab.kubeconfig.unlink()
    run = play("site.yml", "--tags=kubeconfig")
    assert (run.changed, lab.kubeconfig.read_text()) == (1, saved)


def test_the_timer_takes_a_snapshot(lab):
    lab.exec("cp", "systemctl is-active slipway-snapshot.timer && systemctl start slipway-snapshot")
    assert lab.exec("cp", "ls /var/backups/slipway/lab-*-scheduled.tar.gz").stdout


def test_the_examples_for_a_whole_cluster_agree_with_site_yml(play, example):
    for playbook in (example("preflight"), example("cluster"), example("kubeadm")):
        run = play(playbook)
        assert (run.changed, run.executions["worker"]) == (0, {"host_info": 1})


def test_a_pod_of_the_addons_example_answers_on_every_node(play, example, kubectl, wait_for_web):
    assert play(example("addons")).changed == 1
    kubectl("rollout", "status", "deployment/web", "--timeout=120s")
    for name in HOSTS:
        wait_for_web(name)


def test_the_verify_example_passes_and_verify_yml_names_a_small_mtu(lab, play, example):
    assert play(example("verify")).changed == 0
    lab.exec("worker", "ip link set eth0 mtu 1400")
    try:
        table = Table(play("playbooks/verify.yml", check=False))
    finally:
        lab.exec("worker", "ip link set eth0 mtu 1500")
    assert table.run.returncode
    assert (table.hosts("pod to pod", "ok"), table.hosts("full size")) == (list(HOSTS), list(HOSTS))
    assert "MTU. Pods use 1500, and eth0 on worker has 1400" in table.finding("full size")
    assert leftovers(lab) == []


def test_a_tag_does_its_part_of_the_pending_changes_and_no_other(lab, layout, play, get, pids, tmp_path):
    manifest = tmp_path / "greeting.json"

    def want_greeting(text):
        metadata = {"name": "greeting", "namespace": "default"}
        manifest.write_text(json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": text}))

    changes = {"slipway_node_labels": {"disk": "ssd"}, "kubeadm_kubelet_config": {"maxPods": 50}}
    layout.write_inventory(lab, {**changes, "slipway_manifests": [str(manifest)]})
    before = pids()
    lab.kubeconfig.unlink()

    want_greeting({"text": "first"})
    play("site.yml", "--tags=addons")
    assert not lab.kubeconfig.exists()
    want_greeting({"text": "second"})
    play("site.yml", "--tags=kubeconfig")

    assert get("configmap", "greeting")["data"] == {"text": "first"}
    assert "disk" not in get("node", "worker")["metadata"]["labels"]
    assert pids() == before
    layout.write_inventory(lab, {**changes, "slipway_manifests": []})


def test_a_run_without_tags_rolls_the_rest_and_restarts_only_the_kubelets(play, get, pids):
    before = pids()
    assert "remove ConfigMap default/greeting" in play().output
    after = pids()
    for name in HOSTS:
        assert after[name].pop("kubelet") != before[name].pop("kubelet")
        node = get("node", name)
        assert (node["metadata"]["labels"]["disk"], node["status"]["capacity"]["pods"]) == ("ssd", "50")
    assert after == before


def test_that_run_has_pruned_the_dropped_manifest_and_not_what_the_role_alone_applied(kubectl):
    assert kubectl("get", "configmap/greeting", "deployment/web", "--ignore-not-found", "--output=name").split() == [
        "deployment.apps/web"
    ]


def test_a_reset_ends_every_daemon_and_keeps_a_snapshot(lab, play, pids):
    play("playbooks/reset.yml", variables={"slipway_confirm": "lab"})
    assert not any(any(daemons.values()) for daemons in pids().values())
    assert lab.exec("cp", "ls /var/backups/slipway/lab-*-reset.tar.gz").stdout
    assert lab.exec("cp", "find /etc/kubernetes /etc/crictl.yaml", check=False).stdout == ""
