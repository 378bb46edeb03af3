"""reboot.yml and remove_nodes.yml. It leaves the cluster without s3."""

from pathlib import Path

from tests.lab.machine import wait_until
from tests.lab.reboots import restarting

PATCH = str(Path(__file__).parents[1] / "files/patch.yml")


def test_hosts_are_patched_once_drained_and_reboot_only_if_that_made_them_need_it(cluster, lab, play, kubectl):
    before = cluster.pids()
    kubectl("cordon", "a1")
    variables = {"slipway_reboot": "needed", "slipway_hook_patch": PATCH, "needing_a_reboot": ["s1"]}

    with restarting(lab, "s1") as rebooted:
        run = play("playbooks/reboot.yml", "--limit=s1,a1", variables=variables)

    cordoned = [node["metadata"]["name"] for node in cluster.get("nodes")["items"] if node["spec"].get("unschedulable")]
    kubectl("uncordon", "a1")
    assert (rebooted, cordoned) == (["s1"], ["a1"])
    assert "[a1] needs no reboot" in run.output
    assert cluster.sh("a1", "ls /run/patched")
    assert set(cluster.restarted_since(before)) <= {"s1"}
    assert cluster.voters("s1") == ["s1", "s2", "s3"]


def test_a_dead_server_can_be_removed_and_a_live_one_beside_it_cannot(cluster, lab, play):
    def remove(name, **options):
        variables = {"remove_nodes": name, "slipway_confirm": "lab"}
        return play("playbooks/remove_nodes.yml", variables=variables, **options)

    def passwords():
        return {secret["metadata"]["name"] for secret in cluster.get("secrets", "--namespace=kube-system")["items"]}

    before, had = cluster.pids(), passwords()
    lab.stop("s3")
    # If s3 was etcd's leader, the others take seconds to elect one.
    health = "curl -sf -m10 http://127.0.0.1:2381/health"
    wait_until(lambda: not any(lab.exec(name, health, check=False).returncode for name in ("s1", "s2")), "a leader")

    refused = remove("s2", check=False)
    assert (refused.returncode > 0, refused.changed) == (True, 0)
    assert "s2: cannot be removed: etcd would lose its quorum" in refused.output

    run = remove("s3")
    assert "Not cleaned" in run.output
    assert (cluster.ready(), cluster.voters("s1")) == (("a1", "s1", "s2"), ["s1", "s2"])
    assert had - passwords() == {"s3.node-password.k3s"}
    assert cluster.sh("s2", "systemctl show --value -p MainPID k3s") == before["s2"]
