import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import Ref
from ansible_collections.slipway.k8s.plugins.module_utils._metallb import holders, options, peers, pools, reach, writes
from ansible_collections.slipway.k8s.plugins.module_utils._metallb.live import Live
from hypothesis import given
from hypothesis import strategies as st

NAMESPACE = "metallb-system"
ROUTER = {"name": "r", "peer_address": "192.0.2.1", "peer_asn": 1, "my_asn": 2}


def parsed(*items, kind=(options.POOL, pools.parse)):
    found, problems = options.parse_all(items, *kind, "It")
    assert problems == []
    return found


def stored(item):
    """As the API server would keep what we applied."""

    def fields(value):
        return {f"f:{key}": fields(each) for key, each in value.items()} if isinstance(value, dict) else {}

    owners = [{"manager": "slipway", "operation": "Apply", "fieldsV1": fields(item)}]
    return {**item, "metadata": {**item["metadata"], "managedFields": owners}}


def carry_out(planned, objects):
    for write in planned:
        if write.wanted:
            objects[write.ref] = stored(write.wanted)
        else:
            del objects[write.ref]


def live_of(objects, **more):
    def of_kind(kind):
        return {ref.name: item for ref, item in objects.items() if ref.kind == kind}

    advertisements = [item for ref, item in objects.items() if ref.kind.endswith("Advertisement")]
    return Live(NAMESPACE, of_kind("IPAddressPool"), advertisements, of_kind("BGPPeer"), of_kind("Secret"), **more)


def plan(wanted, objects):
    live = live_of(objects)
    return writes.for_pools([*wanted, *writes.unlisted(wanted, live)], live, listed=True)


def cluster_with(*items):
    objects = {}
    carry_out(plan(parsed(*items), objects), objects)
    return objects


@st.composite
def pool_lists(draw):
    owners = draw(st.lists(st.sampled_from(["a", "b", "c", "d", None]), min_size=6, max_size=6))
    return [
        {
            "name": name,
            "addresses": [f"10.0.0.{4 * place}/30" for place, owner in enumerate(owners) if owner == name],
            "mode": draw(st.sampled_from(["layer2", "bgp"])),
        }
        for name in sorted(set(filter(None, owners)))
    ]


@given(pool_lists(), pool_lists(), st.integers(0, 12))
def test_any_list_becomes_any_other_also_when_cut_off(before, after, cut):
    objects, wanted = cluster_with(*before), parsed(*after)
    for limit in (cut, None):
        for write in plan(wanted, objects)[:limit]:
            carry_out([write], objects)
            live = live_of(objects)
            spans = [span for pool in live.pools.values() for span in pools.spans_of(pool)]
            held = [number for span in spans for number in range(span.first, span.last + 1)]
            assert len(held) == len(set(held)), "the webhook would refuse an overlap"
            assert all(pool["spec"]["addresses"] for pool in live.pools.values())
            assert all(item["spec"]["ipAddressPools"][0] in live.pools for item in live.advertisements)
    assert objects == cluster_with(*after)
    assert plan(wanted, objects) == []


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ({"name": "My_Pool"}, "lower-case"),
        ({"addresses": " "}, "no addresses"),
        ({"mode": "arp"}, "layer2 or bgp"),
        ({"adresses": "x"}, "Unknown option adresses"),
        ({"auto_assign": "maybe"}, "auto_assign"),
        ({"communities": ["1:2"]}, "communities would have no effect in mode layer2"),
        ({"mode": "bgp", "communities": [3900010]}, "in quotes"),
        ({"mode": "bgp", "communities": ["65536:1"]}, "not a BGP community"),
        ({"mode": "bgp", "aggregation_length": 24}, "28 or more"),
        ({"node_selectors": [{"matchExpressions": [{"key": "a", "operator": "Near"}]}]}, "not a label selector"),
    ],
)
def test_a_faulty_pool_is_named_with_its_remedy(fault, said):
    found, [problem] = options.parse_all(
        [{"name": "p", "addresses": "10.0.0.0/28", **fault}], options.POOL, pools.parse, "Pool"
    )
    assert not found
    assert problem.startswith("Pool ")
    assert said in problem


def service(address, annotations=None, **spec):
    metadata = {"name": "web", "namespace": "shop", "annotations": annotations or {}, "labels": {"tier": "web"}}
    return {"metadata": metadata, "spec": spec, "status": {"loadBalancer": {"ingress": [{"ip": address}]}}}


@pytest.mark.parametrize(
    ("change", "annotations", "said"),
    [
        ({"avoid_buggy_ips": True}, {}, "in no pool"),
        ({"name": "new"}, {"metallb.universe.tf/address-pool": "p"}, "asks for pool p by name"),
        ({"service_allocation": {"service_selectors": [{"tier": "db"}]}}, {}, "shut it out"),
    ],
)
def test_the_less_obvious_ways_to_lose_an_address(change, annotations, said):
    pool = {"name": "p", "addresses": "10.0.0.0/28"}
    live = live_of(cluster_with(pool), services=[service("10.0.0.0", annotations)])
    wanted = parsed({**pool, **change})
    with pytest.raises(SlipwayError, match=f"shop/web holds 10.0.0.0 .*{said}"):
        holders.to_pin([*wanted, *writes.unlisted(wanted, live)], live, set())


def test_a_service_that_asks_for_its_address_is_not_pinned():
    services = [service("10.0.0.1", loadBalancerIP="10.0.0.1"), service("10.0.0.2")]
    live = live_of(cluster_with({"name": "old", "addresses": "10.0.0.0/28"}), services=services)
    wanted = parsed({"name": "new", "addresses": "10.0.0.0/28"}, {"name": "old", "state": "absent"})
    assert holders.to_pin(wanted, live, {"old"}) == services[1:]


def test_peers_that_all_change_their_own_as_are_made_anew():
    def listed(asn):
        items = [{**ROUTER, "name": f"r{n}", "peer_address": f"192.0.2.{n}", "my_asn": asn} for n in (1, 2)]
        return parsed(*items, kind=(options.PEER, peers.parse))

    objects = {}
    carry_out(writes.for_peers(listed(2), live_of(objects)), objects)
    planned = writes.for_peers(listed(3), live_of(objects))
    assert [bool(write.wanted) for write in planned] == [False, False, True, True]


def test_pools_that_nobody_would_hear_of_are_said():
    everything = {"apiVersion": "v", "kind": "L2Advertisement", "metadata": {"name": "all", "namespace": NAMESPACE}}
    live = live_of({Ref.of(everything): everything}, nodes=[{"metadata": {"name": "n"}}])
    wanted = parsed({"name": "p", "addresses": "10.0.0.1", "mode": "bgp", "node_selectors": [{"edge": "yes"}]})
    said = "\n".join(reach.warnings(wanted, set(), live))
    assert all(words in said for words in ("announces pool p too", "match none", "no BGP peer"))
    with pytest.raises(SlipwayError, match="no Community object"):
        reach.refuse_unknown_communities(
            parsed({"name": "p", "addresses": "::2", "mode": "bgp", "communities": "x"}), live
        )
