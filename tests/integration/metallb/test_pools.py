import json
import threading
from functools import partial

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import DeadlineError, SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError, Ref, get
from ansible_collections.slipway.k8s.plugins.module_utils._metallb import holders, reach, writes

from tests.integration.own_task import check_apply_check_apply, own_task
from tests.lab.machine import wait_until
from tests.lab.programs import program

LAN = {"name": "lan", "addresses": "198.51.100.10-198.51.100.19"}
ROUTER = {"name": "router", "peer_address": "192.0.2.254", "peer_asn": "65000", "my_asn": 65001}


def four_ways(call, *arguments, **options):
    """Check, apply, check again, apply again. Returns the changes."""
    promised = call(*arguments, check=True, **options)
    made = call(*arguments, **options)
    assert promised == [change for change in made if not change.startswith("unpin")]
    assert call(*arguments, check=True, **options) == []
    assert call(*arguments, **options) == []
    return made


@pytest.mark.parametrize("adapter", ["client", "kubectl"])
def test_the_life_of_a_pool(cluster, adapter):
    if adapter == "kubectl":
        cluster.use_kubectl()
    allocation = {"priority": 5, "namespaces": "default", "service_selectors": [{"tier": "web"}]}
    layer2 = {"interfaces": ["eth1"], "node_selectors": [{"edge": True}], "service_allocation": allocation}
    assert four_ways(cluster.pool, **LAN, **layer2, auto_assign="no") == [
        "create IPAddressPool lan",
        "create L2Advertisement lan",
    ]
    assert cluster.specs("IPAddressPool")["lan"]["autoAssign"] is False
    assert cluster.specs("L2Advertisement")["lan"] == {
        "ipAddressPools": ["lan"],
        "interfaces": ["eth1"],
        "nodeSelectors": [{"matchLabels": {"edge": "true"}}],
    }

    bgp = {"mode": "BGP", "communities": ["65000:10"], "local_pref": 50, "aggregation_length": 30}
    assert four_ways(cluster.pool, **LAN, **bgp) == [
        "update IPAddressPool lan",
        "create BGPAdvertisement lan",
        "delete L2Advertisement lan",
    ]
    assert cluster.specs("IPAddressPool")["lan"].get("autoAssign", True) is True
    assert cluster.specs("BGPAdvertisement")["lan"]["localPref"] == 50

    assert four_ways(cluster.pool, name="lan", state="absent") == [
        "delete BGPAdvertisement lan",
        "delete IPAddressPool lan",
    ]


def test_an_advertisement_that_cannot_carry_the_new_addresses_goes_first(cluster):
    cluster.pool(name="lan", addresses="198.51.100.0/24", mode="bgp", aggregation_length=24)
    four_ways(cluster.pool, name="lan", addresses="198.51.100.0/28", mode="bgp")
    four_ways(cluster.pool, name="lan", addresses="198.51.100.0/28, 2001:db8::/64")
    assert (list(cluster.specs("L2Advertisement")), list(cluster.specs("BGPAdvertisement"))) == (["lan"], [])


def test_other_owners_keep_their_fields_and_objects(cluster):
    cluster.as_someone_else("IPAddressPool", "lan", {"addresses": ["198.51.100.0/30"], "avoidBuggyIPs": True})
    cluster.as_someone_else("L2Advertisement", "lan", {"ipAddressPools": ["lan", "theirs"]})
    assert four_ways(cluster.pool, **LAN) == ["update IPAddressPool lan", "create L2Advertisement lan-slipway"]
    assert cluster.specs("IPAddressPool")["lan"]["avoidBuggyIPs"] is True

    cluster.pool(name="lan", state="absent")
    assert cluster.specs("L2Advertisement") == {"lan": {"ipAddressPools": ["lan", "theirs"]}}
    assert "names the removed pool lan" in cluster.job.warnings[0]


def test_an_advertisement_that_was_pointed_elsewhere_is_put_right(cluster):
    cluster.pool(**LAN)
    cluster.as_someone_else("L2Advertisement", "lan", {"ipAddressPools": ["first-pool"]})
    assert cluster.pool(**LAN) == ["update L2Advertisement lan"]
    assert "first-pool" in cluster.job.diffs[0]["before"]
    assert cluster.specs("L2Advertisement") == {"lan": {"ipAddressPools": ["lan"]}}


def test_an_overlap_is_refused_also_in_check_mode(cluster):
    cluster.as_someone_else("IPAddressPool", "theirs", {"addresses": ["198.51.100.17/28"]})
    for check in (True, False):
        with pytest.raises(SlipwayError, match=r"of pool lan overlaps 198\.51\.100\.16/28 of pool theirs"):
            cluster.pool(**LAN, check=check)
    assert list(cluster.specs("IPAddressPool")) == ["theirs"]


def test_an_address_in_use_is_taken_only_by_force(cluster):
    cluster.pool(**LAN)
    assert cluster.service("web") == "198.51.100.10"
    shrunk = {"name": "lan", "addresses": "198.51.100.15-19"}
    for change in (shrunk, {"name": "lan", "state": "absent"}, {**LAN, "service_allocation": {"namespaces": ["x"]}}):
        with pytest.raises(SlipwayError, match=r"Service default/web holds 198\.51\.100\.10"):
            cluster.pool(**change)
        assert cluster.job.changes == []
    cluster.pool(**shrunk, force=True)
    wait_until(lambda: cluster.address_of("web") == "198.51.100.15", "the Service's new address", timeout=30)


def assert_each_is_advertised(cluster, *names):
    assert sorted(cluster.specs("IPAddressPool")) == sorted(names)
    assert cluster.specs("L2Advertisement") == {name: {"ipAddressPools": [name]} for name in names}


@pytest.fixture
def second_address(cluster):
    """A Service that holds neither the first free address of its pool, nor one that it asks for."""
    cluster.config([LAN, {"name": "spare", "addresses": "203.0.113.0/30", "auto_assign": False}])
    cluster.service("web", {"metallb.io/loadBalancerIPs": "198.51.100.12"})
    return cluster.service("web")


@pytest.mark.parametrize(
    "after",
    [
        {"renamed": "198.51.100.10-19", "spare": "203.0.113.0/30"},
        {"spare": "203.0.113.0/30, 198.51.100.11-14", "lan": "198.51.100.10, 198.51.100.15-19"},
        {"lan": "203.0.113.0/30", "spare": "198.51.100.10-19"},
    ],
    ids=["renamed", "range moved", "ranges swapped"],
)
def test_services_keep_their_addresses_when_pools_change(cluster, second_address, after):
    made = four_ways(cluster.config, [{"name": name, "addresses": addresses} for name, addresses in after.items()])
    assert_each_is_advertised(cluster, *after)
    assert cluster.address_of("web") == second_address == "198.51.100.12"
    assert made[-1] == "unpin Service default/web"
    assert list(cluster.live_service("web")["metadata"]["annotations"]) == ["metallb.io/ip-allocated-from-pool"]


def test_a_rename_that_was_cut_off_is_finished(cluster, second_address, monkeypatch):
    renamed = [{**LAN, "name": "renamed"}]
    plan = writes.for_pools

    def only_deletions(*arguments, **options):
        return [write for write in plan(*arguments, **options) if not write.wanted]

    with monkeypatch.context() as patch:
        patch.setattr(writes, "for_pools", only_deletions)
        patch.setattr(holders, "still_moving", lambda live: iter(["ever"]))
        with pytest.raises(DeadlineError):
            cluster.config(renamed, timeout=1)
    wait_until(lambda: not cluster.address_of("web"), "the Service to lose its address", timeout=30)
    assert cluster.config(renamed)[-1] == "unpin Service default/web"
    assert cluster.address_of("web") == second_address


def test_a_list_removes_only_what_a_list_made(cluster):
    cluster.as_someone_else("IPAddressPool", "theirs", {"addresses": ["203.0.113.0/30"]})
    cluster.as_someone_else("BGPPeer", "theirs", {"peerAddress": "192.0.2.253", "peerASN": 1, "myASN": 65001})
    cluster.pool(name="single", addresses="203.0.113.8")
    peer = {**ROUTER, "password": "s3cret-bgp", "hold_time": 9}
    assert four_ways(cluster.config, [{**LAN, "mode": "bgp", "peers": ["router"]}], [peer]) == [
        "create Secret router-bgp-password",
        "create BGPPeer router",
        "create IPAddressPool lan",
        "create BGPAdvertisement lan",
    ]
    assert cluster.config([], [{**peer, "password": "an0ther"}])[0] == "update Secret router-bgp-password"
    shown = json.dumps([cluster.job.diffs, cluster.specs("BGPPeer")])
    assert not any(secret in shown for secret in ("s3cret", "an0ther", "czNjcmV0", "YW4wdGhlcg"))

    assert four_ways(cluster.config, []) == ["delete BGPPeer router", "delete Secret router-bgp-password"]
    assert sorted(cluster.specs("IPAddressPool")) == ["single", "theirs"]
    assert list(cluster.specs("BGPPeer")) == ["theirs"]


def test_a_webhook_out_of_reach_is_retried_and_nothing_is_deleted_meanwhile(cluster):
    cluster.config([LAN])
    hooks = Ref("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "metallb-webhook-configuration")
    sound = get(cluster.api, hooks)["webhooks"]
    broken = json.loads(json.dumps(sound).replace('"port": 443', '"port": 444'))
    cluster.api.patch(hooks, {"webhooks": broken})
    try:
        wait_until(lambda: not answers(cluster), "the webhook to be out of reach", timeout=30)
        with pytest.raises(DeadlineError, match="failed calling webhook"):
            cluster.config([{**LAN, "name": "renamed"}], timeout=2)
        assert_each_is_advertised(cluster, "lan")
    finally:
        threading.Timer(2, cluster.api.patch, (hooks, {"webhooks": sound})).start()
    cluster.config([{**LAN, "name": "renamed"}])
    assert_each_is_advertised(cluster, "renamed")


def answers(cluster):
    try:
        cluster.wait_for_webhook(0)
    except DeadlineError:
        return False
    return True


def test_a_denial_is_never_retried(cluster, monkeypatch):
    cluster.as_someone_else("IPAddressPool", "theirs", {"addresses": ["198.51.100.16/28"]})
    # As if the other pool had come just after we looked.
    monkeypatch.setattr(writes, "refuse_overlaps", lambda pools, live: None)
    with pytest.raises(ApiError, match="overlaps with already defined CIDR"):
        cluster.pool(**LAN, timeout=600)
    assert cluster.job.changes == []


def test_l2_a_pool_that_no_node_would_announce_is_said(cluster):
    cluster.node("server", {reach.EXCLUDED: ""})
    cluster.pool(**LAN)
    [warning] = cluster.job.warnings
    assert f"kubectl label node server {reach.EXCLUDED}-" in warning
    cluster.node("worker")
    cluster.pool(**LAN)
    assert cluster.job.warnings == []


def everything(cluster):
    return {kind: cluster.specs(kind) for kind in ("IPAddressPool", "L2Advertisement", "BGPAdvertisement", "BGPPeer")}


def test_one_pool_and_the_filter_in_a_task_of_ones_own(cluster, tmp_path):
    pool = {
        "name": "lan",
        "addresses": "{{ typed | slipway.k8s.address_ranges }}",
        "kubeconfig": str(cluster.kubeconfig),
    }
    task = partial(own_task, tmp_path, "metallb_pool", typed="198.51.100.1 - 3, 198.51.100.9")
    made = check_apply_check_apply(partial(task, pool), partial(everything, cluster))
    assert made["addresses"] == ["198.51.100.1-198.51.100.3", "198.51.100.9/32"]
    assert '- "198.51.100.9/32"' in made["diff"][0]["after"]
    again = task({**pool, "kubectl": str(program("kubectl"))})
    assert (again["failed"], again["changed"]) == (False, False)


def test_a_list_of_pools_in_a_task_of_ones_own(cluster, tmp_path):
    def task(check=False, **options):
        return own_task(tmp_path, "metallb_pool", {**options, "kubeconfig": str(cluster.kubeconfig)}, check=check)

    cluster.pool(**LAN)
    cluster.config([{"name": "earlier", "addresses": "203.0.113.250"}])
    pools = [{"name": f"pool-{number}", "addresses": f"203.0.113.{number}"} for number in range(1, 201)]
    listing = partial(task, pools=pools, bgp_peers=[{**ROUTER, "password": "md5-of-the-session"}])
    made = check_apply_check_apply(listing, partial(everything, cluster))
    assert cluster.specs("IPAddressPool").keys() == {"lan", *made["pools"]}
    assert (len(made["pools"]), "md5-of-the-session" in json.dumps(made)) == (200, False)

    assert "mutually exclusive: pools|state" in task(pools=pools, state="absent")["msg"]
    assert "Neither name nor pools has a value" in task(pools=None)["msg"]
    assert len(cluster.specs("IPAddressPool")) == 201

    task(pools=[])
    assert (list(cluster.specs("IPAddressPool")), list(cluster.specs("BGPPeer"))) == (["lan"], ["router"])
    task(pools=[], bgp_peers=[])
    assert cluster.specs("BGPPeer") == {}
