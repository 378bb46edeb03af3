"""Drains against a real API server. No kubelet or controller runs, so the test writes what they would."""

import json

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.commands import run
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._host.waits import Clock
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import Ref, get
from ansible_collections.slipway.k8s.plugins.module_utils._kube.drain import drain
from ansible_collections.slipway.k8s.plugins.module_utils._kube.kubectl import Kubectl
from ansible_collections.slipway.k8s.plugins.module_utils._kube.nodes import node_ref

from tests.lab.programs import program


@pytest.fixture
def api(kubeconfig):
    return Kubectl([str(program("kubectl"))], str(kubeconfig))


def node_with_pod(api, name, *, cordoned=False, phase="Running", **spec):
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": name, "controller": True}
    metadata = {"name": name, "namespace": "default", "labels": {"app": name}, "ownerReferences": [owner]}
    spec = {"nodeName": name, "containers": [{"name": "it", "image": "it"}], **spec}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
    api.apply(
        [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "spec": {"unschedulable": cordoned}}, pod]
    )
    status = {"phase": phase, "conditions": [{"type": "Ready", "status": "True"}]}
    api.patch(Ref.of(pod), {"status": status}, subresource="status")


def budget(api, name, app):
    spec = {"minAvailable": 1, "selector": {"matchExpressions": [{"key": "app", "operator": "In", "values": [app]}]}}
    metadata = {"name": name, "namespace": "default"}
    item = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec}
    api.apply([item])
    status = {"observedGeneration": 1, "desiredHealthy": 1, "currentHealthy": 1, "expectedPods": 1}
    api.patch(Ref.of(item), {"status": status}, subresource="status")


def refusal(api, name, *, delete_emptydir_data=True):
    with pytest.raises(SlipwayError) as failure:
        drain(api, [name], Job(clock=Clock(2)), delete_emptydir_data=delete_emptydir_data)
    return str(failure.value)


def test_more_finished_pods_than_one_kubectl_gets_through_are_all_evicted(api, monkeypatch):
    api.apply([{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "littered"}}])
    for number in range(25):
        node_with_pod(api, f"done-{number}", nodeName="littered", phase="Succeeded")
    # Only the first call is cut short, since a busy machine might not even start kubectl in that time.
    limits = iter([1.5])
    monkeypatch.setattr(f"{drain.__module__}.run", lambda *argv, **how: run(*argv, timeout=next(limits, 120), **how))
    drain(api, ["littered"], Job(clock=Clock(300)), delete_emptydir_data=True)
    assert not [pod for pod in api.search("v1", "Pod") if pod["spec"]["nodeName"] == "littered"]


def test_a_budget_is_named_with_its_pod_and_the_node_takes_pods_again(api):
    node_with_pod(api, "guarded")
    budget(api, "keep-one", "guarded")
    budget(api, "of-another", "other")
    said = refusal(api, "guarded")
    assert (
        "pod default/guarded is kept by the disruption budget keep-one, which wants 1 healthy pods and has 1)" in said
    )
    assert "slipway_drain_timeout" in said
    assert "slipway.k8s/cordoned" not in json.dumps(get(api, node_ref("guarded")))
    assert not get(api, node_ref("guarded"))["spec"].get("unschedulable")


def test_a_pod_that_does_not_end_is_named_and_the_operators_cordon_stays(api):
    node_with_pod(api, "slow", cordoned=True)
    assert "pod default/slow has not ended" in refusal(api, "slow")
    assert get(api, node_ref("slow"))["spec"]["unschedulable"]


def test_emptydir_data_goes_only_with_consent(api):
    node_with_pod(api, "cache", volumes=[{"name": "it", "emptyDir": {}}], terminationGracePeriodSeconds=0)
    said = refusal(api, "cache", delete_emptydir_data=False)
    assert "default/cache" in said
    assert "slipway_drain_delete_emptydir" in said
    job = Job(clock=Clock(120))
    drain(api, ["cache"], job, delete_emptydir_data=True)
    assert (job.changes, get(api, Ref("v1", "Pod", "cache", "default"))) == (["cordon cache", "drain cache"], None)
