"""Which changes of version are refused, and the snapshot before the others."""

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.version import Version
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.k3s.test_distribution import Run, built
from tests.unit.planner.clusters import UNREACHABLE, decided, member


def cluster_at(**versions):
    voters = tuple(name for name in versions if name[0] == "s")
    hosts = {name: member(name, voters=voters, nodes=versions, version=runs) for name, runs in versions.items()}
    for server in voters:
        for name, node in hosts[server]["observed"]["kubeadm"]["nodes"].items():
            labels = {"node-role.kubernetes.io/control-plane": ""} if name in voters else {}
            node.update(version=versions[name], marks={**node["marks"], "labels": labels})
    return hosts


@pytest.mark.parametrize(
    ("versions", "wanted", "message"),
    [
        ({"s1": "v1.31.2"}, "1.34.3", "s1: runs v1.31.2, and kubeadm_version v1.34.3 would skip a minor version."),
        ({"s1": "v1.31.2"}, "1.34.3", ": v1.32, then v1.33, then v1.34.3."),
        ({"s1": "v1.33.4", "s2": "v1.32.1"}, "1.34.3", "s2: runs v1.32.1"),
        ({"s1": "v1.34.3"}, "1.33.9", "would be a downgrade. Set it to v1.34.3 or later."),
        ({"s1": "v1.33.4", "w1": "v1.34.3"}, None, "w1: runs v1.34.3, and kubeadm_version v1.33.4 would be a down"),
        ({"s1": "v1.34.3", "w1": "v1.31.0"}, "1.35.0", "Run once with v1.34.3 for all hosts"),
        ({"s1": "v1.35.0", "w1": "v1.31.0"}, None, "Remove this worker"),
        ({"s1": "v1.34.3"}, "2.0.0", "another major version"),
    ],
)
def test_a_refusal_names_the_steps_that_would_work(versions, wanted, message):
    _, plan, errors = decided(cluster_at(**versions), kubeadm_version=wanted)
    assert (message in errors, plan.steps) == (True, {}), errors


def test_hosts_that_cannot_be_observed_count_by_their_nodes():
    three = cluster_at(s1="v1.33.4", s2="v1.33.4", s3="v1.33.4", w1="v1.33.4") | {"s3": UNREACHABLE}
    assert "Node s3: must reach v1.34.3 before a worker" in decided(three, kubeadm_version="1.34.3")[2]
    assert not decided(three, kubeadm_version="1.34.3", limit=["s1", "s2"])[2]
    lagging = cluster_at(s1="v1.34.3", w1="v1.31.0") | {"w1": UNREACHABLE}
    assert "Node w1: runs v1.31.0" in decided(lagging, kubeadm_version="1.35.0")[2]
    assert not decided(cluster_at(s1="v1.35.0", w1="v1.31.0") | {"w1": UNREACHABLE})[2]


@pytest.mark.parametrize(
    ("operation", "options"),
    [("remove_nodes", {"remove_nodes": "s3"}), ("snapshot", {}), ("reboot", {"limit": ["w1"]})],
)
def test_a_server_that_died_during_an_upgrade_blocks_no_run_that_changes_no_version(operation, options):
    hosts = cluster_at(s1="v1.34.3", s2="v1.33.4", s3="v1.33.4", w1="v1.33.4") | {"s3": UNREACHABLE}
    _, plan, errors = decided(hosts, operation=operation, kubeadm_version="1.34.3", **options)
    assert (errors, bool(plan.steps)) == ("", True)


def test_a_worker_that_is_too_old_can_be_removed_as_the_refusal_advises():
    hosts = cluster_at(s1="v1.35.0", w1="v1.31.0", w2="v1.31.0")
    _, plan, errors = decided(hosts, operation="remove_nodes", remove_nodes="w1")
    assert (errors, plan.hosts("workers")) == ("", ["w1"])


@given(st.lists(st.integers(31, 36), min_size=3, max_size=3), st.integers(31, 36))
def test_no_upgrade_that_is_allowed_breaks_the_skew_policy(minors, wanted):
    hosts = cluster_at(**{name: f"v1.{minor}.0" for name, minor in zip(("s1", "s2", "w1"), minors, strict=True)})
    is_within_policy = all(0 <= wanted - minor <= most for minor, most in zip(minors, (1, 1, 3), strict=True))
    assert (not decided(hosts, kubeadm_version=f"1.{wanted}.0")[2]) == is_within_policy


def test_k3s_with_etcd_passes_through_the_release_that_prepares_for_etcd_3_6():
    step = "v1.33.7+k3s3 or a later patch (etcd 3.6"
    assert f"would skip a step. Run once for each, at its latest patch: {step}" in errors_of("1.33.7+k3s1", "1.34.3")
    assert f"v1.32, then {step}" in errors_of("1.31.4", "1.34.3")
    assert errors_of("1.33.5", "1.33.7+k3s3") == errors_of("1.33.7+k3s3", "1.34.3") == ""
    assert errors_of("1.33.10", "1.34.3") == ""
    sqlite = {"k3s_server_config": {"cluster-init": False}}
    assert not Run(built(("s1",), k3s_version="1.33.5", **sqlite), k3s_version="1.34.3", **sqlite).errors


def errors_of(runs, wanted):
    return Run(built(k3s_version=runs), k3s_version=wanted).errors


def test_servers_follow_one_that_is_already_past_that_release():
    seen = built(k3s_version="1.33.5")
    seen["s1"]["k3s"]["member"]["version"] = "v1.34.3+k3s1"
    assert not Run(seen).errors


def test_the_snapshot_comes_before_any_server_and_is_the_rollback_hint():
    run = Run(built(k3s_version="1.33.8"), k3s_version="1.34.3")
    path = run.plan.steps["post_bootstrap"]["s1"][0].args["path"]
    assert f"slipway_restore_from=s1:{path} -e k3s_version=v1.33.8+k3s1 -e slipway_confirm=" in run.plan.rollback_hint
    plan = decided(cluster_at(s1="v1.33.4"), kubeadm_version="1.34.3")[1]
    assert f"{plan.steps['post_bootstrap']['s1'][0].args['path']} -e kubeadm_version=v1.33.4 " in plan.rollback_hint


def test_the_snapshot_can_be_waived_with_a_warning():
    run = Run(built(k3s_version="1.33.8"), k3s_version="1.34.3", slipway_upgrade_snapshot=False)
    assert (run.errors, "post_bootstrap" in run.plan.steps, run.plan.hosts("servers")) == (
        "",
        False,
        ["s1", "s2", "s3"],
    )
    assert "goes ahead without a snapshot" in run.warnings


def test_an_upgrade_that_was_cut_off_names_its_first_snapshot_and_takes_no_other():
    seen = built(("s1",), k3s_version="1.34.3")
    seen["s1"]["k3s"]["member"]["version_before"] = "v1.33.8+k3s1"
    snapshot = {"path": "/before.tar.gz", "age": 60, "kind": "upgrade", "version": "v1.33.8+k3s1"}
    snapshot["identity"] = seen["s1"]["k3s"]["member"]["cluster_id"]
    seen["s1"]["snapshots"] = {"newest": [snapshot, {**snapshot, "identity": "theirs", "path": "/theirs", "age": 1}]}
    run = Run(seen)
    assert run.cluster.servers[0].member.previous_version == Version(1, 33, 8, "+k3s1")
    assert "s1:/before.tar.gz -e k3s_version=v1.33.8+k3s1" in run.plan.rollback_hint
    assert "post_bootstrap" not in run.plan.steps

    snapshot["version"] = "v1.33.7+k3s1"
    assert "/before.tar.gz" not in Run(seen).plan.rollback_hint, "that one is of an earlier upgrade"


def test_the_new_images_are_on_every_member_before_the_first_restart():
    hosts = cluster_at(s1="v1.33.4", w1="v1.33.4")
    hosts["w1"]["observed"]["services"]["containerd"] = {"active": True}
    plan = decided(hosts, kubeadm_version="1.34.3", containerd_image_archives=["/new.tar"])[1]
    (step,) = (step for step in plan.steps["stage"]["w1"] if step.module == "containerd_service")
    assert (step.reasons, step.args["only_images"]) == (["import /new.tar"], True)


def test_workers_alone_need_no_snapshot():
    plan = decided(cluster_at(s1="v1.34.3", w1="v1.33.4"))[1]
    assert (plan.hosts("drain"), plan.rollback_hint) == (["w1"], "")


@pytest.mark.parametrize("is_external", [True, False])
def test_an_upgrade_without_a_snapshot_needs_consent(is_external):
    variables = {"k3s_server_config": {"datastore-endpoint": "postgres://db"}} if is_external else {}

    def upgrade(**consent):
        seen = built(("s1",), k3s_version="1.33.8", **variables)
        if not is_external:
            seen["s1"]["k3s"]["member"].update(nodes=None, etcd={"running": False, "healthy": False, "members": []})
        return Run(seen, k3s_version="1.34.3", **variables, **consent)

    refused, allowed = upgrade(), upgrade(slipway_upgrade_snapshot=False)
    assert ("The datastore is external" if is_external else "No server's API answers") in refused.errors
    assert not refused.plan.steps
    assert (allowed.errors, allowed.calls("k3s_snapshot"), len(allowed.calls("k3s_init"))) == ("", [], 1)


def test_a_node_that_is_down_is_no_place_to_drain_to():
    cluster = decided(cluster_at(s1="v1.34.3", w1="v1.34.3"))[0]
    assert cluster.can_drain(cluster.hosts["s1"])
    cluster.nodes[cluster.hosts["w1"].node_name]["ready"] = False
    assert not cluster.can_drain(cluster.hosts["s1"])
