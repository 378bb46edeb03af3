"""add_nodes.yml in the real planner. The made-up members all have changes pending."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.k3s.test_distribution import Run, built, fresh, order
from tests.unit.planner.clusters import UNREACHABLE, decided, empty, member
from tests.unit.planner.test_decide import STATES, rolled
from tests.unit.vip.test_vip_plans import daemon_sets, k3s_run, vip_seen


def cluster_and(*new, **options):
    members = {name: member(name, nodes=["w1"], **options) for name in ("s1", "w1")}
    return {**members, **{name: empty(name) for name in new}}


def added(observations, **options):
    return decided(observations, grows=True, **options)


def modules(plan, phase):
    return [step.module for steps in plan.steps.get(phase, {}).values() for step in steps]


def test_members_get_no_step_although_site_yml_would_restart_them():
    observations = cluster_and("s2", "w2")
    assert ("workers", ["w1"]) in rolled(decided(observations)[1])
    _, plan, errors = added(observations, slipway_node_labels={"a": "b"})
    assert not errors
    assert rolled(plan) == [("server_joins", ["s2"]), ("worker_joins", ["w2"])]
    assert plan.hosts("stage") == ["s2", "w2"]
    assert (modules(plan, "post_bootstrap"), modules(plan, "finish")) == ([], ["kube_node_marks", "kube_health"])
    assert [list(step.args["nodes"].by_host) for step in plan.steps["finish"]["s1"]] == [["s2", "w2"]] * 2
    assert "cluster_config" not in plan.steps["pre_join"]["s1"][0].args


@pytest.mark.parametrize("typed", [["w3"], "W3", " w3, ", "w3 w1"])
def test_only_the_named_hosts_are_added(typed):
    _, plan, errors = added({**cluster_and("s2", "w2", "w3"), "w4": UNREACHABLE}, add_nodes=typed)
    assert (errors, plan.left_out, rolled(plan)) == ("", {}, [("worker_joins", ["w3"])])


def test_a_member_that_is_down_does_not_fail_the_run_but_a_newcomer_does():
    _, plan, _ = added({**cluster_and("w2"), "w1": UNREACHABLE, "w3": UNREACHABLE})
    assert (list(plan.left_out), plan.hosts("worker_joins")) == (["w3"], ["w2"])


def test_a_wiped_worker_needs_consent():
    observations = {**cluster_and(), "w1": empty("w1")}
    assert "slipway_replace_stale_node" in added(observations)[1].left_out["w1"]
    plan = added(observations, slipway_replace_stale_node=True)[1]
    assert (modules(plan, "pre_join"), plan.hosts("worker_joins")) == (["kube_objects", "kubeadm_cluster"], ["w1"])


def test_newcomers_join_at_the_version_that_runs_whatever_the_inventory_wants():
    _, plan, errors = added(cluster_and("w2", version="v1.33.4"), kubeadm_version="1.34.3")
    assert (errors, plan.steps["worker_joins"]["w2"][-1].args["version"]) == ("", "v1.33.4")


@pytest.mark.parametrize(
    ("observations", "options", "message"),
    [
        ({"s1": empty("s1")}, {}, "add_nodes.yml creates none"),
        (cluster_and("w2", up=False), {}, "No server's API answers"),
        (cluster_and("w2"), {"add_nodes": "w2", "limit": ["s1"]}, "w2: is in add_nodes, but outside --limit"),
        (cluster_and("w2"), {"slipway_api_endpoint": "api.example"}, "has not moved there yet"),
        ({**cluster_and("w2"), "s2": member("s2", version="v1.33.4")}, {}, "Finish that upgrade"),
    ],
)
def test_what_only_site_yml_can_do_is_refused(observations, options, message):
    assert message in added(observations, **options)[2]


def test_a_members_firewall_lets_in_a_new_node_and_nothing_else_changes():
    observations = cluster_and("w2")
    observations["w2"]["observed"]["addresses"] = {"198.51.100.2/24": "eth0"}
    observations["w1"]["observed"]["node"]["firewall"] = {
        "kind": "ufw",
        "zones": {},
        "rules": [],
        "ours": {"x": "1/tcp"},
    }
    (step,) = added(observations, host_vars={"w2": {"ansible_host": "198.51.100.2"}})[1].steps["stage"]["w1"]
    assert step.reasons == [
        f"firewall: add allow from 198.51.100.2 to any port {port}" for port in ("10250 proto tcp", "8472 proto udp")
    ]


@settings(max_examples=100)
@given(states=st.dictionaries(st.sampled_from(["s1", "s2", "s3", "w1"]), st.sampled_from(list(STATES))))
def test_no_mix_of_hosts_bootstraps_a_cluster_or_restarts_a_member(states):
    cluster, plan, _ = added({name: STATES[state](name) for name, state in {"s1": "member", **states}.items()})
    assert {cluster.hosts[name].intent for _, names in rolled(plan) for name in names} <= {"join", "replace"}


def test_k3s_gets_its_tokens_and_restarts_no_member():
    run = Run({**built(["s1"]), **fresh(["a1"])}, grows=True, k3s_server_config={"debug": True})
    assert (run.errors, order(run)) == ("", [("worker_joins", "a1")])
    assert modules(run.plan, "pre_join") == ["k3s_token_info"]


def test_a_k3s_join_that_was_cut_off_gets_its_permanent_unit():
    seen = {**built(["s1", "s2"]), **fresh(["s3"])}
    for files in ("live", "owned"):
        del seen["s2"]["services"]["k3s"][files]["/etc/systemd/system/k3s.service"]
    assert order(Run(seen, grows=True, k3s_server_config={"debug": True})) == [
        ("servers", "s2"),
        ("server_joins", "s3"),
    ]


def test_k3s_leaves_sqlite_only_for_a_second_server():
    alone = built(["s1"], k3s_server_config={"cluster-init": "no"})
    assert order(Run({**alone, **fresh(["s2"])}, grows=True)) == [("servers", "s1"), ("server_joins", "s2")]
    assert order(Run({**alone, **fresh(["s2", "a1"])}, grows=True, add_nodes=["a1"])) == [("worker_joins", "a1")]


def test_a_new_k3s_server_gets_kube_vip_only_where_the_others_need_no_other():
    def grown(before, after):
        first = k3s_run(fresh(["s1", "s2"]), host_vars=before)
        seen = {**built(["s1", "s2"]), **fresh(["s3"])}
        seen["s3"]["vip"] = vip_seen()
        for _, name, step in first.calls("kube_vip_node"):
            seen[name]["vip"] = vip_seen(kube_vip=step.args["addresses"])
        return Run(seen, grows=True, slipway_api_vip="192.0.2.210", host_vars=after)

    apart = {name: {"slipway_api_vip_interface": "eth1"} for name in ("s2", "s3")}
    assert modules(grown({}, {}).plan, "post_bootstrap") == []
    (own,) = daemon_sets(grown(apart, apart))
    assert own["spec"]["template"]["spec"]["nodeSelector"] == {"kubernetes.io/hostname": "s3"}
    assert "need another kube-vip" in grown({}, {"s3": apart["s3"]}).errors
    assert "No server holds slipway_api_vip" in k3s_run({**built(["s1"]), **fresh(["a1"])}, grows=True).errors
