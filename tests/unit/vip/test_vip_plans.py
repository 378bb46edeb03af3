"""The VIP in the real planner, on made-up observations."""

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._node.firewall import translate
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory import building
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.building import Inventory
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.variables import Given
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.problems import Problems

from tests.unit.k3s.test_distribution import Run, built, fresh
from tests.unit.planner.clusters import UNREACHABLE, checked, decided, empty, member, observing, planned

VIP, OLD = "192.0.2.210", "192.0.2.200"
THREE = ("s1", "s2", "s3")
KUBE_VIP = {"slipway_api_endpoint": None, "slipway_api_vip": VIP}
KEEPALIVED = {**KUBE_VIP, "slipway_api_vip_provider": "Keepalived"}
BGP = {"kube_vip_mode": "bgp", "kube_vip_bgp_asn": 1, "kube_vip_bgp_peers": [{"peer_address": "::2", "peer_asn": 2}]}


def vip_seen(answers=False, endpoint_addresses=(), **claims):
    found = {"claims": claims, "answers": answers, "endpoint_addresses": list(endpoint_addresses)}
    return {**found, "interfaces": ["lo", "eth0", "eth1"], "python": "/usr/bin/python3"}


def new_hosts(names=THREE, **seen):
    return {name: empty(name, **{"vip": vip_seen(), **seen}) for name in names}


def holding_old(**seen):
    hosts = {name: member(name) for name in (*THREE, "w1")}
    for place, name in enumerate(THREE):
        claim = {"address": OLD, "interface": "eth0", "router_id": 7, "priority": 10 + place}
        hosts[name]["observed"]["vip"] = vip_seen(keepalived=[claim], **seen)
        hosts[name]["observed"]["services"]["keepalived"] = {"active": True}
    return hosts


def calls(plan, module):
    steps = (
        (phase, host, step) for phase, hosts in plan.batches() for host in hosts for step in plan.steps[phase][host]
    )
    return [(phase, host, step.args) for phase, host, step in steps if step.module == module]


def addresses(args):
    return [claim["address"] for claim in args["addresses"]]


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"slipway_api_vip": "192.0.2.210/24"}, "one unicast address"),
        ({"slipway_api_vip": "224.0.0.1"}, "one unicast address"),
        ({"slipway_api_vip": "192.0.2.1"}, "s1: slipway_api_vip 192.0.2.1 is this host's own"),
        ({"slipway_api_vip": "10.96.0.9", "slipway_api_endpoint": "api.example"}, "own range 10.96"),
        ({"slipway_api_vip_interface": "eth0\n}"}, "not the name of an interface"),
        ({"kube_vip_mode": "bgp"}, "needs kube_vip_bgp_asn"),
        ({**BGP, "kube_vip_bgp_peers": [{"peer_address": "::2", "peer_asn": 2, "password": "a:b"}]}, "colon"),
        ({"kube_vip_env": {"address": "192.0.2.9"}}, "Use slipway_api_vip"),
        ({"kube_vip_image": "kube-vip:v1"}, "no tag"),
        ({"kube_vip_version": "0.5.0"}, "not supported"),
        ({"keepalived_router_id": 0}, "from 1 to 255"),
    ],
)
def test_validation_names_the_variable(variables, said):
    [error] = checked(["s1"], **{**KUBE_VIP, **variables}).errors.lines()
    assert said in error


def test_an_address_outside_the_hosts_network_is_refused_unless_routed():
    away = {**KUBE_VIP, "slipway_api_vip": "192.168.30.5"}
    assert not checked(THREE, **away).errors
    assert "s1, s2, s3: slipway_api_vip 192.168.30.5 is in none of its networks" in decided(new_hosts(), **away)[2]
    assert decided(new_hosts(), **away, **BGP)[2] == ""
    assert decided(new_hosts(), **away, slipway_api_vip_interface="eth1")[2] == ""
    assert "has no interface eth7" in decided(new_hosts(), **away, slipway_api_vip_interface="eth7")[2]


def test_an_address_that_a_stranger_has_is_not_claimed():
    assert "Another machine answers" in decided(new_hosts(vip=vip_seen(answers=True)), **KEEPALIVED)[2]
    hosts = new_hosts()
    hosts["s2"]["observed"]["addresses"][f"{VIP}/32"] = "eth0"
    assert "s2: already has slipway_api_vip" in decided(hosts, **KUBE_VIP)[2]


def test_our_own_answer_is_no_stranger_to_a_new_server():
    hosts = {**holding_old(), **new_hosts(["s4"], vip=vip_seen(answers=True))}
    _, plan, errors = decided(hosts, **{**KEEPALIVED, "slipway_api_vip": OLD})
    assert errors == ""
    priorities = {
        host: args["addresses"][0]["priority"] for _, host, args in calls(plan, "keepalived") if "addresses" in args
    }
    assert priorities == {"s1": 10, "s2": 11, "s3": 12, "s4": 240}


def test_kube_vip_is_there_before_init_with_credentials_that_work_then():
    cluster, plan, _ = decided(new_hosts(), **KUBE_VIP)
    mounted = [
        (phase, host, args["static_pods"][0]["spec"]["volumes"][0]["hostPath"]["path"].rpartition("/")[2])
        for phase, host, args in calls(plan, "kube_vip_node")
    ]
    assert mounted == [
        ("stage", "s1", "super-admin.conf"),
        ("stage", "s2", "admin.conf"),
        ("stage", "s3", "admin.conf"),
        ("cleanup", "s1", "admin.conf"),
    ]
    assert cluster.api_url == calls(plan, "kube_health")[0][2]["endpoint"] == f"https://{VIP}:6443"


def test_behind_a_name_the_address_is_still_certified_and_proved():
    _, plan, _ = decided(new_hosts(), **{**KEEPALIVED, "slipway_api_endpoint": "api.example"})
    assert all(args["cluster_config"]["apiServer"]["certSANs"] == [VIP] for _, _, args in calls(plan, "kubeadm_node"))
    assert f"https://{VIP}:6443" in [args["endpoint"] for _, _, args in calls(plan, "vip_health")]


def test_a_move_holds_both_addresses_until_every_node_has_left_the_old_one():
    _, plan, _ = decided(holding_old(), **KEEPALIVED)
    on_s1 = [
        (phase, args.get("state") or addresses(args)) for phase, host, args in calls(plan, "keepalived") if host == "s1"
    ]
    assert on_s1 == [("servers", "standby"), ("servers", [VIP, OLD]), ("cleanup", [VIP])]
    assert plan.steps["servers"]["s1"][0].args["state"] == "standby"


@pytest.mark.parametrize(
    ("hosts", "options"),
    [
        (holding_old(), {"limit": THREE}),
        ({**holding_old(), "w1": UNREACHABLE}, {}),
        (holding_old(endpoint_addresses=[OLD]), {"slipway_api_endpoint": "api.example"}),
    ],
    ids=["worker outside the limit", "worker unreachable", "name not moved yet"],
)
def test_an_address_that_may_be_in_use_is_kept(hosts, options):
    _, plan, errors = decided(hosts, **{**KEEPALIVED, **options})
    assert (errors, plan.hosts("cleanup")) == ("", [])


@pytest.mark.parametrize("variables", [{"slipway_api_endpoint": None}, {**KUBE_VIP, "slipway_api_vip": OLD}])
def test_a_provider_that_is_no_longer_wanted_goes_last(variables):
    _, plan, _ = decided(holding_old(), **variables)
    assert [(phase, host) for phase, host, args in calls(plan, "keepalived") if args["state"] == "absent"] == [
        ("cleanup", name) for name in THREE
    ]


def test_the_firewall_lets_vrrp_in_with_the_words_that_it_lists_the_rule_by():
    assert translate("ufw", "", port="vrrp", source="") == ["allow to 224.0.0.18"]
    assert translate("ufw", "", port="vrrp6", source="") == ["allow to ff02::12"]
    assert translate("firewalld", "public", port="vrrp6", source="") == ["public protocol vrrp"]


@pytest.mark.parametrize(
    ("role", "has_kubeadm", "modules"),
    [
        ("keepalived", False, [["keepalived"], ["keepalived"]]),
        ("kube_vip", True, [["kube_vip_node"], ["kube_vip_node"]]),
        ("kube_vip", False, [["kube_vip_node"], ["kube_vip_node", "kube_objects"]]),
    ],
)
def test_a_role_alone_takes_its_hosts_for_servers(role, has_kubeadm, modules):
    hosts, problems = new_hosts(["s1", "s2"], vip={**vip_seen(), "has_kubeadm": has_kubeadm}), Problems()
    given = {name: Given({"slipway_api_vip": VIP}) for name in hosts}
    cluster = building.cluster_of(Inventory(None, (role,), given, list(hosts)), problems)
    cluster = observing(cluster, hosts)
    cluster, plan = planned(cluster, problems)
    assert [[step.module for step in steps] for steps in plan.steps["stage"].values()] == modules
    # Or on k3s, which refuses an anonymous check, nobody would ever hold the address.
    assert all("/k3s/" in args["client_certificate"] for _, _, args in calls(plan, "keepalived"))


def k3s_run(seen, claims=(), **options):
    for name, host in seen.items():
        host.update({"vip": vip_seen(kube_vip=list(claims))} if name[0] == "s" else {})
    return Run(seen, slipway_api_vip=VIP, **options)


def daemon_sets(run):
    objects = next(args["objects"] for phase, _, args in calls(run.plan, "kube_objects") if phase == "post_bootstrap")
    return [item for item in objects if item["kind"] == "DaemonSet"]


def test_k3s_gets_one_daemon_set_or_one_for_each_server_that_differs():
    run = k3s_run(fresh())
    assert len(daemon_sets(run)) == 1
    assert all(VIP in run.args(name)["config"]["tls-san"] for name in THREE)
    assert run.args("a1")["config"]["server"] == f"https://{VIP}:6443"

    pods = [
        each["spec"]["template"]["spec"]
        for each in daemon_sets(k3s_run(fresh(), host_vars={"s2": {"slipway_api_vip_interface": "eth1"}}))
    ]
    assert [
        (pod["nodeSelector"]["kubernetes.io/hostname"], entry["value"])
        for pod in pods
        for entry in pod["containers"][0]["env"]
        if entry["name"] == "vip_interface"
    ] == [("s1", "eth0"), ("s2", "eth1"), ("s3", "eth0")]


def test_k3s_keeps_its_version_and_deletes_the_earlier_daemon_set_last():
    old = {"address": OLD, "interface": "eth0", "workload": "kube-vip-old", "version": "v0.8.10"}
    run = k3s_run(built(), [old])
    assert daemon_sets(run)[0]["spec"]["template"]["spec"]["containers"][0]["image"].endswith(":v0.8.10")
    deleting, recording = run.plan.steps["cleanup"]["s1"]
    assert {item["metadata"]["name"] for item in deleting.args["objects"]} == {"kube-vip-old"}
    assert addresses(recording.args) == [VIP]


def proofs(plan):
    return [(phase, args["endpoint"]) for phase, _, args in calls(plan, "vip_health")]


@pytest.mark.parametrize(
    ("names", "endpoint", "phases"),
    [
        (["s1", "a1"], None, ["pre_join"]),
        (["s1", "a1"], "api.example", ["pre_join", "finish"]),
        (["s1", "a1"], "192.0.2.99", ["finish"]),
        (["s1", "s2", "s3"], None, []),
    ],
)
def test_k3s_agents_join_through_the_vip_only_once_it_answers(names, endpoint, phases):
    seen = {name: {**host, "vip": vip_seen()} for name, host in fresh(names).items()}
    run = Run(seen, slipway_api_vip=VIP, **({"slipway_api_endpoint": endpoint} if endpoint else {}))
    assert (run.errors, proofs(run.plan)) == ("", [(phase, f"https://{VIP}:6443") for phase in phases])


@pytest.mark.parametrize("grows", [False, True])
def test_the_vip_is_proved_for_a_new_control_plane_and_not_for_an_unchanged_cluster(grows):
    variables = {**KEEPALIVED, "slipway_api_vip": OLD, "grows": grows}
    assert proofs(decided(holding_old(), **variables)[1]) == []
    _, plan, errors = decided({**holding_old(), **new_hosts(["s4"])}, **variables)
    assert (errors, proofs(plan)) == ("", [("pre_join", f"https://{OLD}:6443")])
