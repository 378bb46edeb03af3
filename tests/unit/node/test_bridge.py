from ansible_collections.slipway.k8s.plugins.module_utils._bridge.keeper import routes_to


def node(pods, *addresses):
    listed = [{"type": "InternalIP", "address": address} for address in addresses]
    return {"spec": {"podCIDRs": pods}, "status": {"addresses": [*listed, {"type": "Hostname", "address": "x"}]}}


def test_each_range_is_routed_to_its_node_in_its_own_family():
    nodes = {
        "me": node(["10.244.0.0/24"], "192.0.2.1"),
        "dual": node(["10.244.1.0/24", "fd00:1::/64"], "192.0.2.2", "2001:db8::2"),
        "new": {"spec": {}, "status": {}},
    }
    assert routes_to(nodes, "me") == {"10.244.1.0/24": "192.0.2.2", "fd00:1::/64": "2001:db8::2"}
