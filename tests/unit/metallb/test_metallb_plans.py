"""MetalLB in the real planner, on made-up observations."""

from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.plugin_utils._artifacts.versions import table
from ansible_collections.slipway.k8s.plugins.plugin_utils._components.kubeadm.settings import proxy_config
from ansible_collections.slipway.k8s.plugins.plugin_utils._components.metallb.component import MetalLB
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory import building
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.building import Inventory
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.variables import Given
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.problems import Problems

from tests.standins.metallb import manifest
from tests.unit.k3s.test_distribution import Run, fresh
from tests.unit.planner.clusters import checked, cluster_of, empty, member, observing, planned

LAN = {"name": "lan", "addresses": "192.0.2.220-230"}
ROUTER = {"name": "router", "peer_address": "192.0.2.254", "peer_asn": 1, "my_asn": 2}
OURS = {"ours": True, "version": "v0.15.3", "has_listed": True}


def decided(found=None, names=("s1", "w1"), **variables):
    problems = Problems()
    cluster = cluster_of(list(names), problems, **variables)
    observations = {name: member(name, voters=["s1"]) for name in names}
    observations["s1"]["observed"]["metallb"] = found
    cluster = observing(cluster, observations)
    cluster = replace(cluster, fetched={each.release: manifest("v0") for each in MetalLB().manifests(cluster)})
    cluster, plan = planned(cluster, problems)
    assert problems.errors.lines() == []
    steps = (step for by_host in plan.steps.values() for steps in by_host.values() for step in steps)
    return cluster, [step for step in steps if step.module.startswith("metallb")], problems.warnings.lines()


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"slipway_api_vip": "192.0.2.225"}, "pool lan: 192.0.2.220-192.0.2.230 overlaps slipway_api_vip, 192.0.2.225"),
        ({"slipway_api_endpoint": "192.0.2.230:443"}, "overlaps slipway_api_endpoint"),
        ({"metallb_pools": [{**LAN, "addresses": "192.0.2.100/30"}]}, "overlaps the address of w1"),
        ({"metallb_pools": [{**LAN, "addresses": "10.244.3.0/28"}]}, "overlaps the pod range"),
        ({"metallb_pools": [LAN, {"name": "more", "addresses": "192.0.2.230"}]}, "overlaps pool lan"),
        ({"metallb_pools": [LAN, LAN]}, "listed twice"),
        ({"metallb_pools": [{**LAN, "addresses": "192.0.2.9-192.0.2.300"}]}, "'192.0.2.9-192.0.2.300'"),
        ({"metallb_pools": [{**LAN, "addresses": "2001:db8::/64", "mode": "bgp"}]}, "IPv6 over BGP needs FRR"),
        ({"metallb_peers": [{**ROUTER, "peer_address": "192.0.2.222"}]}, "overlaps the BGP peer router"),
        ({"metallb_peers": [{**ROUTER, "bfd_profile": "fast"}]}, "bfd_profile needs FRR"),
        ({"metallb_version": "0.13.9"}, "not supported"),
        ({"slipway_api_vip": "192.0.2.210", "kube_vip_env": {"svc_enable": True}}, "both own LoadBalancer"),
    ],
)
def test_validation_holds_pools_against_everything_else(variables, said):
    [error] = checked(["s1", "w1"], **{"metallb_pools": [LAN], **variables}).errors.lines()
    assert said in error


def test_frrs_peers_must_agree_unless_they_may_be_on_different_nodes():
    def errors(second, version="0.16.0", **first):
        peers = [{**ROUTER, **first}, {**ROUTER, "name": "second", "peer_address": "192.0.2.253", **second}]
        variables = {"metallb_backend": "frr", "metallb_version": version, "metallb_peers": peers}
        return "".join(checked(["s1", "w1"], metallb_pools=[LAN], **variables).errors.lines())

    apart, rack = {"my_asn": 64999, "node_selectors": [{"rack": "b"}]}, [{"rack": "a"}]
    assert errors({}) == errors({"my_asn": 64999, "vrf": "red"}) == errors(apart, node_selectors=rack) == ""
    assert "my_asn differs" in errors(apart)
    assert "my_asn differs" in errors(apart, "0.15.3", node_selectors=rack)
    assert "router_id differs" in errors({"router_id": "192.0.2.1"})
    assert "each address once" in errors({"peer_address": ROUTER["peer_address"]})


def test_a_layer_2_pool_outside_the_hosts_network_is_flagged():
    away = {"name": "away", "addresses": "192.168.30.0/28"}
    [warning] = decided(metallb_pools=[LAN, away])[2]
    assert "pool away: 192.168.30.0/28 is not within any node's network" in warning
    assert decided(metallb_pools=[LAN, {**away, "mode": "bgp"}])[2] == []


def test_two_executions_whatever_the_number_of_pools():
    many = [{"name": f"p{n}", "addresses": f"198.51.100.{n}", "mode": "bgp"} for n in range(200)]
    cluster, steps, _ = decided(OURS, metallb_pools=many)
    assert [step.module for step in steps] == ["metallb_install", "metallb_pool"]
    assert MetalLB().report(cluster)["pools"]["p7"] == ["198.51.100.7/32"]
    assert decided()[1] == []


def test_the_version_that_runs_is_kept_unless_one_is_given():
    assert list(decided(metallb_pools=[LAN])[0].fetched) == [f"metallb-{table().others['metallb']}-native"]
    assert list(decided(OURS, metallb_pools=[LAN])[0].fetched) == ["metallb-v0.15.3-native"]
    given = {"metallb_version": "0.16.1", "metallb_backend": "FRR"}
    assert list(decided(OURS, metallb_pools=[LAN], **given)[0].fetched) == ["metallb-v0.16.1-frr"]


def test_someone_elses_metallb_only_gets_the_pools_and_loses_them_with_the_last_one():
    theirs = {**OURS, "ours": False}
    for variables in ({"metallb_pools": [LAN]}, {}):
        assert [step.module for step in decided(theirs, **variables)[1]] == ["metallb_pool"]


def test_a_cluster_of_servers_alone_still_runs_and_announces():
    installing = decided(names=["s1"], metallb_pools=[LAN])[1][0].args
    assert installing["ignore_exclude_label"]
    assert "node-role.kubernetes.io/control-plane" in [each["key"] for each in installing["tolerations"]]
    assert not decided(metallb_pools=[LAN])[1][0].args["ignore_exclude_label"]


@pytest.mark.parametrize("command", [["k3s", "kubectl"], ["k3s kubectl"]])
def test_the_role_alone_works_through_its_first_host(command):
    problems, hosts = Problems(), {name: empty(name) for name in ("s1", "s2")}
    given = {name: Given({"metallb_pools": [LAN], "metallb_kubectl": command}) for name in hosts}
    cluster = building.cluster_of(Inventory(None, ("metallb",), given, list(hosts)), problems)
    cluster = observing(cluster, hosts)
    cluster = replace(cluster, fetched={each.release: manifest("v0") for each in MetalLB().manifests(cluster)})
    [(host, steps)] = planned(cluster, problems)[1].steps["stage"].items()
    assert (host, [step.args["kubectl"] for step in steps]) == ("s1", [["k3s", "kubectl"]] * 2)


def test_the_cluster_is_given_what_metallb_needs(monkeypatch):
    monkeypatch.setattr(MetalLB, "manifests", lambda self, cluster: [])
    ipvs = {"kube-proxy-arg": ["proxy-mode=ipvs"]}
    config = Run(fresh(), metallb_pools=[LAN], k3s_server_config={**ipvs, "disable": ["traefik"]}).args("s1")["config"]
    assert config["disable"] == ["traefik", "servicelb"]
    assert "ipvs-strict-arp=true" in config["kube-proxy-arg"]

    problems = Problems()
    cluster = cluster_of(["s1"], problems, metallb_pools=[LAN], kubeadm_proxy_config={"mode": "ipvs"})
    assert proxy_config(cluster)["ipvs"] == {"strictARP": True}
