"""What the cluster's own objects say about its installation."""

from dataclasses import replace

from ansible_collections.slipway.k8s.plugins.module_utils._openshift import nodes, stages
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.instances import Instance

MASTER = Instance("i-1", "running", 0, "10.0.0.5", "ip-10-0-0-5.ec2.internal")
OLD_AND_DOWN = {"metadata": {"name": MASTER.private_name, "creationTimestamp": "2020-01-01T00:00:00Z"}}
FLEET = nodes.Fleet([MASTER], [], [], {MASTER.private_name: OLD_AND_DOWN}, [], [])


def operator(name, **conditions):
    listed = [{"type": kind, "status": status, "message": f"Why {kind}."} for kind, status in conditions.items()]
    return {"metadata": {"name": name}, "status": {"conditions": listed}}


def test_an_upgrade_in_progress_is_still_installed():
    assert stages.is_installed({"status": {"history": [{"state": "Partial"}, {"state": "Completed"}]}})
    assert not stages.is_installed({"status": {"history": None}})
    assert not stages.is_installed(None)


def test_operators_in_trouble_are_named():
    operators = [
        operator("dns", Available="True", Degraded="False"),
        operator("console", Available="False"),
        operator("ingress", Available="True", Degraded="True"),
    ]
    assert stages.operator_troubles(operators) == [
        "Operator console is not available. Why Available.",
        "Operator ingress is degraded. Why Degraded.",
    ]


def test_a_machine_that_is_retried_has_its_error_in_the_providers_status():
    refused = {"status": "False", "message": "InsufficientInstanceCapacity"}
    machine = {
        "metadata": {"name": "w"},
        "status": {"phase": "Provisioning", "providerStatus": {"conditions": [refused]}},
    }
    assert nodes.machine_errors([machine]) == ["Machine w is Provisioning. InsufficientInstanceCapacity"]


def test_after_the_installation_an_old_node_that_is_down_is_not_waited_for():
    assert nodes.awaited(FLEET, workers=0, ready=False) == []
    assert nodes.awaited(FLEET, workers=2, ready=True) == [
        "2 of 2 workers to be launched",
        f"{MASTER.private_name} to be Ready",
    ]
    assert nodes.awaited(replace(FLEET, nodes={}), workers=0, ready=False) == [
        f"{MASTER.private_name} (running) to join"
    ]
