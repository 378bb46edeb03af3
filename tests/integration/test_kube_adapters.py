"""Both adapters of the Api interface behave alike against a real API server."""

import json

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._kube import client
from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError, Ref, Unavailable, UnknownKind, get
from ansible_collections.slipway.k8s.plugins.module_utils._kube.objects import ensure_present

from tests.lab.network import free_port
from tests.lab.programs import program


@pytest.fixture(params=["client", "kubectl"])
def connect(request):
    command = [str(program("kubectl"))] if request.param == "kubectl" else None
    return lambda path, context=None: client.connect({"kubeconfig": str(path), "context": context, "kubectl": command})


@pytest.fixture
def api(connect, kubeconfig):
    return connect(kubeconfig, "test")


def config_map(name, **data):
    metadata = {"name": name, "namespace": "default", "labels": {"test": "adapters"}}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def test_an_object_is_applied_found_patched_and_deleted(api):
    item = config_map("one", a="1", b="2")
    ref = Ref.of(item)
    assert api.apply([item], dry_run=True)[0]["data"] == item["data"]
    assert api.find([ref]) == []

    api.apply([item])
    api.apply([config_map("one", a="3")])
    api.patch(ref, {"data": {"c": "4"}})
    assert get(api, ref)["data"] == {"a": "3", "c": "4"}
    [found] = api.search("v1", "ConfigMap", selector="test=adapters", owners=True)
    assert Ref.of(found) == ref
    assert {entry["manager"] for entry in found["metadata"]["managedFields"]} == {"slipway"}
    assert api.search("v1", "ConfigMap", namespace="kube-public", selector="test=adapters") == []

    api.delete(ref)
    api.delete(ref)
    assert get(api, ref) is None


def test_a_cluster_wide_object_and_its_status(api):
    node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a.example"}}
    api.apply([node])
    api.patch(Ref.of(node), {"status": {"nodeInfo": {"kubeletVersion": "v1.0.0"}}}, subresource="status")
    assert get(api, Ref.of(node))["status"]["nodeInfo"]["kubeletVersion"] == "v1.0.0"
    api.delete(Ref.of(node))


@pytest.mark.parametrize(("value", "changes"), [("1", []), ("2", ["update ConfigMap default/busy"])])
def test_what_another_writes_between_the_look_and_the_preview_is_no_change_of_ours(api, monkeypatch, value, changes):
    item, job, find = config_map("busy", a="1"), Job(), api.find
    api.apply([item])

    def overtaken(refs):
        found = find(refs)
        if found:
            api.patch(Ref.of(item), {"data": {"theirs": "x"}})
        return found

    monkeypatch.setattr(api, "find", overtaken)
    ensure_present(api, [config_map("busy", a=value)], job)
    assert (job.changes, get(api, Ref.of(item))["data"]) == (changes, {"a": value, "theirs": "x"})
    api.delete(Ref.of(item))


def test_an_unknown_kind(api):
    assert api.find([Ref("example.com/v1", "Thing", "x", "default")]) == []
    with pytest.raises(UnknownKind):
        api.search("example.com/v1", "Thing")


def test_a_refusal_is_for_good(api):
    with pytest.raises(ApiError, match="Invalid value") as caught:
        api.apply([config_map("Not_A_Name")])
    assert not isinstance(caught.value, Unavailable)


def test_a_server_that_is_down_is_unavailable(connect, kubeconfig, tmp_path):
    config = json.loads(kubeconfig.read_text())
    config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{free_port()}"
    (tmp_path / "config").write_text(json.dumps(config))
    with pytest.raises(Unavailable):
        connect(tmp_path / "config").search("v1", "Node")


def test_the_client_reads_every_page(kubeconfig, monkeypatch):
    monkeypatch.setattr(client, "_PAGE", 1)
    found = client.Client(str(kubeconfig)).search("v1", "Namespace")
    assert {"default", "kube-system", "kube-public"} <= {item["metadata"]["name"] for item in found}


def test_a_broken_kubeconfig_is_named_and_not_quoted(tmp_path):
    (tmp_path / "config").write_text("users: [{token: hunter2")
    with pytest.raises(SlipwayError, match="not a kubeconfig") as caught:
        client.Client(str(tmp_path / "config"))
    assert "hunter2" not in str(caught.value)
