import json

import pytest


@pytest.fixture
def nodes(get):
    """nodes() is the cluster's Node objects, by name."""
    return lambda: {node["metadata"]["name"]: node for node in get("nodes")["items"]}


@pytest.fixture
def inventory(lab, layout, kubectl):
    """inventory(changes, nodes) rewrites the inventory, at the version that runs now unless `changes` gives one."""
    running = json.loads(kubectl("get", "--raw=/version"))["gitVersion"]
    return lambda changes=None, nodes=None: layout.write_inventory(
        lab, {"kubeadm_version": running, **(changes or {})}, nodes
    )
