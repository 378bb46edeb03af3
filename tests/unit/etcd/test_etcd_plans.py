"""The external etcd in the real planner. Its hosts are e1, e2 and so on."""

from dataclasses import asdict

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import wanted
from ansible_collections.slipway.k8s.plugins.module_utils._host.wanted import UnitState
from ansible_collections.slipway.k8s.plugins.module_utils._kubeadm import wanted as kubeadm
from ansible_collections.slipway.k8s.plugins.plugin_utils._components.kubeadm.settings import cluster_config
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory import building
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.building import Inventory
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.variables import Given
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.problems import Problems
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.planner.clusters import (
    UNREACHABLE,
    address_of,
    checked,
    cluster_of,
    decided,
    empty,
    member,
    observing,
    planned,
    record,
)

THREE = ("e1", "e2", "e3")


def urls(*names):
    return [f"https://{address_of(name)}:2379" for name in names]


def certificate(name, path, days):
    return {"name": name, "path": path, "expires_at": 2 * 10**9, "seconds_left": days * 86400}


def store(name, voters=("e1",), *, learner=None, up=True, version="v3.5.32", days=300, cut_off=False, **changes):
    params = {"name": name, "address": address_of(name), "data_dir": "/var/lib/etcd"}
    service = wanted.service({**params, "version": version, "architecture": "amd64", "config": {}})
    files = {item.path: item.fingerprint for item in service.items}
    survey = UnitState(files, files, active=up, enabled=True, interrupted=cut_off)
    members = [
        {"name": each, "address": address_of(each), "learner": each == learner} for each in (*voters, learner) if each
    ]
    healthy = up and name in voters
    etcd = {
        **params,
        "has_data": True,
        "authority": "etcd's",
        "holds_authority": True,
        "has_credentials": True,
        "certificates": [certificate("etcd-member", "/etc/etcd/pki/member.crt", days)],
        "view": {"running": up, "healthy": healthy, "members": members if healthy else []},
    }
    return empty(name, services={"etcd": asdict(survey)}, etcd={**etcd, **changes}, record=record())


def api_server(name, uses=("e1",), *, published=None, days=300):
    observation = member(name, voters=("s1",), nodes=("s2",))
    seen = observation["observed"]["kubeadm"]
    del seen["etcd"]
    seen["published_endpoints"] = urls(*(published or uses))
    seen["external_etcd"] = {
        "endpoints": urls(*uses),
        "authority": "etcd's",
        "has_credentials": True,
        "certificates": [certificate("apiserver-etcd-client", "/etc/kubernetes/pki/apiserver-etcd-client.crt", days)],
    }
    return observation


def running(*voters, **options):
    return {"s1": api_server("s1", voters), **{name: store(name, voters, **options) for name in voters}}


def with_etcd(observations, etcd=None, **options):
    return decided(observations, groups={"etcd": etcd or [name for name in observations if name[0] == "e"]}, **options)


def etcd_batches(plan):
    return [(phase, *hosts) for phase, hosts in plan.batches() if phase.startswith("etcd") and phase != "etcd_prepare"]


def steps_of(plan, module):
    steps = ((host, step) for by_host in plan.steps.values() for host, its in by_host.items() for step in its)
    return {host: step for host, step in steps if step.module == module}


def test_one_host_bootstraps_and_the_others_join_before_kubeadm_starts():
    cluster, plan, errors = with_etcd({name: empty(name) for name in ("s1", *THREE)})
    assert not errors
    assert etcd_batches(plan) == [
        ("etcd_bootstrap", "e1"),
        ("etcd_joins", "e2"),
        ("etcd_joins", "e3"),
        ("etcd_members", "s1"),
    ]
    assert not plan.hosts("etcd_prepare")
    assert cluster_config(cluster)["etcd"]["external"]["endpoints"] == urls(*THREE)


@pytest.mark.parametrize("mode", [None, "stacked", " Stacked "])
def test_a_stacked_cluster_that_lists_its_control_planes_under_etcd_stays_stacked(mode):
    local = {"etcd_mode": mode, "kubeadm_cluster_config": {"etcd": {"local": {"extraArgs": {"a": "b"}}}}}
    assert not checked(["s1"], groups={"etcd": ["s1"]}, **local).errors
    cluster, plan, errors = with_etcd({"s1": member("s1"), "s2": empty("s2")}, ["s1", "s2"], **local)
    assert (errors, etcd_batches(plan), plan.hosts("server_joins")) == ("", [], ["s2"])
    assert "external" not in cluster_config(cluster)["etcd"]


@pytest.mark.parametrize(
    ("observations", "options", "message"),
    [
        ({"s1": member("s1")}, {"etcd": ["s1"], "etcd_mode": "external"}, "etcd_mode is stacked in this cluster"),
        (running("e1"), {"etcd_mode": "stacked"}, "etcd_mode is external in this cluster"),
        ({"s1": member("s1"), "e1": empty("e1")}, {}, "e1: is in the group etcd, but this cluster's etcd is stacked"),
        ({"s1": empty("s1")}, {"etcd_mode": "external"}, "the group etcd has no hosts"),
        ({"s1": empty("s1"), "e1": empty("e1"), "e2": UNREACHABLE}, {}, "e2: its state is unknown"),
        ({"s1": api_server("s1"), "e1": empty("e1")}, {}, "s1: belongs to an etcd whose data no host"),
        ({"s1": empty("s1"), "e1": store("e1", up=False, has_data=False)}, {}, "e1: belongs to an etcd whose data"),
        ({"s1": empty("s1"), "e1": empty("e1")}, {"limit": ["s1"]}, "No etcd exists yet"),
        ({"s1": empty("s1"), "e1": store("e1", holds_kubernetes=True)}, {}, "e1: holds a Kubernetes cluster"),
        ({"s1": empty("s1"), "e1": empty("e1", etcd={"foreign": True})}, {}, "that is not ours"),
        ({**running("e1"), "e2": store("e2", ["e2"], authority="other")}, {}, "different etcd clusters"),
        ({**running(*THREE), "e1": store("e1")}, {}, "e1: is healthy, but does not count the other"),
        ({**running("e1"), "e2": store("e2", up=False)}, {}, "e2: has data, but etcd has removed it"),
        ({**running(*THREE), "e2": empty("e2")}, {}, "run with -e etcd_replace_members=e2"),
        ({**running("e1", up=False), "e2": empty("e2")}, {}, "e2: cannot join, since etcd has no quorum"),
        (running("e1", holds_authority=False), {}, "e1: lacks /etc/etcd/pki/ca.key"),
        (running("e1", address="192.0.2.9"), {}, "cannot change its address"),
        (running("e1"), {"etcd_data_dir": "/srv/etcd"}, "etcd_data_dir is /var/lib/etcd on this member"),
        (running("e1"), {"etcd_data_dir": "/"}, "must be an absolute path"),
        (running("e1"), {"etcd_config": {"--Initial_Cluster": "x"}}, "cannot set initial-cluster"),
        (running("e1"), {"etcd_config": {"a b": 1}}, "etcd_config has 'a b'"),
        (running("e1"), {"kubeadm_cluster_config": {"etcd": {"local": {"dataDir": "/x"}}}}, "Use etcd_config"),
        (running("e1", version="v3.6.1"), {"etcd_version": "3.5.32"}, "would be a downgrade"),
        (running("e1"), {"etcd_version": "3.7.0"}, "would skip a minor version"),
        (running("e1", version="v3.5.16"), {"etcd_version": "3.6.5"}, "is safe only from v3.5.32"),
        (running("e1", version="v3.6.10"), {"etcd_version": "3.7.1"}, "is safe only from v3.6.11"),
        ({**running("e1"), "e2": empty("e2")}, {"etcd_version": "3.6.5"}, "Add the new members first"),
    ],
)
def test_refusals(observations, options, message):
    _, plan, errors = with_etcd(observations, **options)
    assert message in errors
    assert not plan.steps


def test_a_bootstrap_that_was_cut_off_goes_on_where_it_began():
    begun = store("e2", up=False, has_data=False, cut_off=True)
    _, plan, _ = with_etcd({"s1": empty("s1"), "e1": empty("e1"), "e2": begun})
    assert etcd_batches(plan)[:2] == [("etcd_bootstrap", "e2"), ("etcd_joins", "e1")]


def test_with_nothing_to_do_it_has_no_step():
    _, plan, errors = with_etcd(running(*THREE))
    assert (errors, [phase for phase in plan.steps if "etcd" in phase]) == ("", [])
    assert not steps_of(plan, "kubeadm_etcd_servers")
    assert "post_bootstrap" not in plan.steps or "kubeadm_cluster" not in [
        each.module for each in plan.steps["post_bootstrap"]["s1"]
    ]


def test_growth_is_a_snapshot_then_each_learner_then_the_config_map_then_each_api_server():
    observations = {**running("e1"), "s2": api_server("s2"), "e2": empty("e2"), "e3": empty("e3")}
    _, plan, errors = with_etcd(observations, grows=True, etcd_version="3.5.33", etcd_config={"a": 1})
    assert not errors
    order = [
        (host, step.module) for phase, hosts in plan.batches() for host in hosts for step in plan.steps[phase][host]
    ]
    assert [each for each in order if each[1] not in ("etcd_authority_info", "etcd_credentials", "node_setup")][
        :-1
    ] == [
        ("e2", "cluster_record"),
        ("e3", "cluster_record"),
        ("e1", "etcd_cluster"),
        ("e2", "etcd_member"),
        ("e2", "etcd_certificate_timer"),
        ("e3", "etcd_member"),
        ("e3", "etcd_certificate_timer"),
        ("s1", "kubeadm_cluster"),
        ("s1", "kubeadm_etcd_servers"),
        ("s2", "kubeadm_etcd_servers"),
    ]
    assert steps_of(plan, "etcd_member")["e2"].args["version"] == "v3.5.32"
    assert steps_of(plan, "kubeadm_etcd_servers")["s2"].args["endpoints"] == urls(*THREE)


def test_the_learner_of_a_run_that_was_cut_off_goes_first():
    observations = {**running("e1", learner="e3"), "e2": empty("e2"), "e3": store("e3", cut_off=True)}
    assert etcd_batches(with_etcd(observations, grows=True)[1]) == [("etcd_joins", "e3"), ("etcd_joins", "e2")]


def test_only_what_is_behind_follows():
    observations = {**running(*THREE), "s2": api_server("s2")}
    plan = with_etcd(observations, grows=True)[1]
    assert (plan.hosts("servers"), plan.hosts("post_bootstrap")) == (["s2"], [])
    plan = with_etcd({**running(*THREE), "s1": api_server("s1", THREE, published=["e1"])}, grows=True)[1]
    assert (plan.hosts("servers"), plan.hosts("post_bootstrap")) == ([], ["s1"])


def test_the_endpoints_are_no_change_of_settings():
    one, three = (cluster_config(with_etcd(running(*names))[0]) for names in (["e1"], THREE))
    assert one != three
    assert kubeadm.control_plane({"cluster_config": one}) == kubeadm.control_plane({"cluster_config": three})
    assert kubeadm.digests(cluster_config=one, proxy_config={}) == kubeadm.digests(
        cluster_config=three, proxy_config={}
    )


@pytest.mark.parametrize("typed", ["e3", ["E3"], " 192.0.2.53, "])
def test_a_dead_member_is_named_and_must_go_first(typed):
    observations = {**running(*THREE), "e4": empty("e4")}
    del observations["e3"]
    assert "e4: cannot join: etcd's member e3 (192.0.2.53) is dead" in with_etcd(observations)[2]
    cluster, plan, errors = with_etcd(observations, etcd_replace_members=typed)
    assert (errors, steps_of(plan, "etcd_cluster")["e1"].args["remove_members"]) == ("", ["192.0.2.53"])
    assert cluster.etcd.endpoints == urls("e1", "e2", "e4")


def test_a_host_that_was_rebuilt_at_another_address_replaces_the_member_of_its_name():
    observations, moved = {**running(*THREE), "e3": empty("e9")}, {"e3": {"ansible_host": address_of("e9")}}
    assert "etcd's member e3 (192.0.2.53) is dead" in with_etcd(observations, host_vars=moved)[2]
    cluster, plan, errors = with_etcd(observations, host_vars=moved, etcd_replace_members="e3")
    assert (errors, cluster.etcd.leaving, etcd_batches(plan)) == ("", ["192.0.2.53"], [("etcd_joins", "e3")])
    assert cluster.etcd.endpoints == urls("e1", "e2", "e9")


def test_a_name_that_two_hosts_have_swapped_takes_only_the_inventorys():
    two_down = {name: store(name, (*THREE, "e4", "e5"), up=False) for name in ("e2", "e3")}
    observations = {**running(*THREE, "e4", "e5"), "e2": two_down["e3"], "e3": two_down["e2"]}
    swapped = {"e2": {"ansible_host": address_of("e3")}, "e3": {"ansible_host": address_of("e2")}}
    assert with_etcd(observations, host_vars=swapped, etcd_replace_members="e2")[0].etcd.leaving == [address_of("e3")]


def test_alone_a_host_within_the_limit_joins_the_members_outside_it():
    observations, problems = {**{name: store(name, THREE) for name in THREE}, "e4": empty("e4")}, Problems()
    given = {name: Given({"ansible_host": address_of(name)}) for name in observations}
    cluster = building.cluster_of(
        Inventory(None, ("node", "etcd"), given, ["e4"], groups={"etcd": list(given)}), problems
    )
    cluster = observing(cluster, observations)
    assert etcd_batches(planned(cluster, problems)[1]) == [("etcd_joins", "e4")]


def test_a_healthy_member_is_never_replaced():
    plan = with_etcd(running(*THREE), etcd_replace_members="e2 e9")[1]
    assert not steps_of(plan, "etcd_cluster")
    assert not etcd_batches(plan)


def test_a_worker_that_is_left_out_does_not_become_an_endpoint():
    observations = {**running("e1"), "w1": empty("w1")}
    nodes = observations["s1"]["observed"]["kubeadm"]["nodes"]
    nodes["w1"] = {**nodes["s1"], "addresses": [address_of("w1")]}
    cluster, plan, _ = with_etcd(observations, ["e1", "w1"])
    assert (list(plan.left_out), cluster.etcd.endpoints) == (["w1"], urls("e1"))


def test_a_wiped_control_plane_costs_etcd_no_member():
    plan = with_etcd({**running("e1"), "s2": empty("s2")})[1]
    assert plan.steps["pre_join"]["s1"][-1].args["remove_members"] == []


def test_a_change_starts_the_stopped_member_and_then_rolls_the_others():
    observations = {**running(*THREE), "e3": store("e3", THREE, up=False)}
    plan = with_etcd(observations, etcd_version="v3.6.5")[1]
    assert etcd_batches(plan) == [("etcd_bootstrap", "e3"), ("etcd_members", "e1"), ("etcd_members", "e2")]
    assert list(steps_of(plan, "etcd_cluster")) == ["e1"]


def test_without_a_quorum_all_start_together_and_the_api_servers_keep_their_endpoints():
    plan = with_etcd(running(*THREE, up=False))[1]
    assert etcd_batches(plan) == [("etcd_bootstrap", *THREE)]
    assert not steps_of(plan, "kubeadm_etcd_servers")


def test_another_tools_etcd_is_left_alone():
    cluster, plan, errors = with_etcd(
        {"s1": api_server("s1"), "e1": empty("e1", etcd={"foreign": True}, listening=[2379])}
    )
    assert (errors, etcd_batches(plan), cluster.etcd.endpoints) == ("", [], urls("e1"))


def test_renewal_issues_what_is_due_and_restarts_nothing():
    observations = {**running(*THREE), "s1": api_server("s1", THREE, days=3), "e2": store("e2", THREE, days=3)}
    observations["e4"] = empty("e4")
    problems = Problems()
    cluster = cluster_of(list(observations), problems, groups={"etcd": [*THREE, "e4"]}, etcd_config={"a": 1})
    cluster = observing(cluster, observations)
    cluster, plan = planned(cluster, problems, "renew_certs")
    assert {host: step.args["holder"] for host, step in steps_of(plan, "etcd_credentials").items()} == {
        "s1": "api_server",
        "e2": "member",
    }
    assert not steps_of(plan, "etcd_member")


@settings(max_examples=60)
@given(st.tuples(*[st.sampled_from(["up", "down", "wiped", "unknown"])] * 3), st.sets(st.sampled_from(THREE)))
def test_beside_a_live_cluster_nothing_is_bootstrapped_and_nothing_goes_unasked(states, requested):
    observations = running(*THREE)
    for name, state in zip(THREE, states):
        other = {"down": store(name, THREE, up=False), "wiped": empty(name), "unknown": UNREACHABLE}
        observations[name] = other.get(state, observations[name])
    plan = with_etcd(observations, etcd_replace_members=sorted(requested))[1]
    may_go = {address_of(name) for name, state in zip(THREE, states) if name in requested and state != "up"}
    for step in steps_of(plan, "etcd_member").values():
        assert not step.args["found"]
        assert not step.args["replace"] or step.args["address"] in may_go
    assert all(set(step.args["remove_members"]) <= may_go for step in steps_of(plan, "etcd_cluster").values())
