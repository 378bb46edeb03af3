"""One cluster goes through these in order. No controller manager runs, so the tests report the rollouts."""

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import DeadlineError, SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import Ref, get

from tests import upstream_data
from tests.lab.machine import wait_until

POOL_DEFINITION = Ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", "ipaddresspools.metallb.io")
CONTROLLER = Ref("apps/v1", "Deployment", "controller", "metallb-system")
SPEAKER = Ref("apps/v1", "DaemonSet", "speaker", "metallb-system")
TAINT = {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}


def report_rollouts(cluster, *, old_pods=0):
    pods = 1 + old_pods
    statuses = {
        CONTROLLER: {"replicas": pods, "updatedReplicas": 1, "readyReplicas": pods, "availableReplicas": pods},
        SPEAKER: {"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 2},
    }
    for ref, status in statuses.items():
        generation = get(cluster.api, ref)["metadata"]["generation"]
        cluster.api.patch(ref, {"status": {**status, "observedGeneration": generation}}, subresource="status")


def pod_of(cluster, ref):
    return get(cluster.api, ref)["spec"]["template"]["spec"]


@upstream_data.needed
def test_the_manifest_of_these_tests_is_upstreams_and_not_our_minimal_one(bare):
    assert {"ClusterRole", "ServiceAccount"} <= {item["kind"] for item in bare.manifest()}


def test_before_it_is_installed(bare):
    assert "create Deployment controller" in bare.install(bare.manifest(), check=True)
    assert bare.pool(name="lan", addresses="198.51.100.1", check=True)[0] == "create IPAddressPool lan"
    assert bare.pool(name="lan", state="absent") == []
    with pytest.raises(SlipwayError, match="MetalLB is not installed"):
        bare.pool(name="lan", addresses="198.51.100.1")


def test_nothing_is_installed_until_a_node_can_run_the_controller(bare):
    with pytest.raises(DeadlineError, match="a Ready node"):
        bare.install(bare.manifest(), timeout=0)
    bare.node("server", taints=[TAINT])
    with pytest.raises(SlipwayError, match=r"server: node-role.*\n.*metallb_tolerations"):
        bare.install(bare.manifest())
    assert get(bare.api, Ref("v1", "Namespace", "metallb-system")) is None


def test_the_wait_ends_only_when_the_webhook_answers(bare):
    bare.node("worker")
    old = bare.manifest("v0.15.3")
    extra = {"apiVersion": "v1", "kind": "Service", "spec": {"ports": [{"port": 1}]}}
    old.append({**extra, "metadata": {"name": "dropped-later", "namespace": "metallb-system"}})
    with pytest.raises(DeadlineError, match="rollout of Deployment"):
        bare.install(old, timeout=8)
    report_rollouts(bare)
    bare.route_webhook(None)
    with pytest.raises(DeadlineError, match="no endpoints available"):
        bare.install(old, timeout=2)
    bare.route_webhook(9)
    with pytest.raises(DeadlineError, match="dial tcp"):
        bare.install(old, timeout=2)
    with bare.standin_controller(outages=3) as controller:
        assert bare.install(old) == []
    assert controller.outages == 0


def test_an_upgrade_follows_the_rollout(bare):
    new = bare.manifest()
    options = {"image_registry": "mirror.example:5000/quay/", "ignore_exclude_label": True, "tolerations": [TAINT]}
    with pytest.raises(DeadlineError, match=r"rollout of Deployment .* to begin"):
        bare.install(new, timeout=3, **options)
    assert "delete Service metallb-system/dropped-later" in bare.job.changes
    assert pod_of(bare, CONTROLLER)["containers"][0]["image"] == "mirror.example:5000/quay/metallb/controller:v0.16.0"
    assert TAINT in pod_of(bare, CONTROLLER)["tolerations"]
    assert "--ignore-exclude-lb" in pod_of(bare, SPEAKER)["containers"][0]["args"]

    report_rollouts(bare, old_pods=1)
    with pytest.raises(DeadlineError, match="the old pods"):
        bare.install(new, timeout=0, **options)

    report_rollouts(bare)
    spec = {**get(bare.api, CONTROLLER)["spec"], "replicas": 0}
    spec = {key: spec[key] for key in ("replicas", "selector", "template")}
    metadata = {"name": "controller-old", "namespace": "metallb-system"}
    bare.api.apply([{"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata, "spec": spec}])
    with bare.controller():
        # Until it serves, the controller is still writing its CA into the objects that we compare.
        bare.wait_for_webhook()
        assert bare.install(new, **options) == []
        assert bare.job.values["version"] == "v0.16.0"
        bare.use_kubectl()
        assert bare.install(new, **options) == []
        assert bare.install(new, check=True, **options) == []


def test_someone_elses_installation_is_left_alone_unless_adopted(bare):
    bare.api.patch(POOL_DEFINITION, {"metadata": {"labels": {"slipway.k8s/part": None}}})
    assert bare.install(bare.manifest("v0.15.3")) == []
    assert "metallb_adopt" in bare.job.news[0]
    assert "update Deployment controller" in bare.install(bare.manifest("v0.15.3"), adopt=True, check=True)


def test_so_is_one_from_before_there_were_definitions(bare):
    bare.api.delete(POOL_DEFINITION)
    wait_until(lambda: get(bare.api, POOL_DEFINITION) is None, "the definition to go")
    bare.api.patch(CONTROLLER, {"metadata": {"labels": {"slipway.k8s/part": None}}})
    assert bare.install(bare.manifest("v0.15.3")) == []
    assert "metallb_adopt" in bare.job.news[0]
