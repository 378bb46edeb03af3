from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._openshift import csr
from ansible_collections.slipway.k8s.plugins.module_utils._openshift.instances import Instance

from tests.standins.openshift.api import signing_request

NAME = "ip-10-0-0-5.ec2.internal"
CREATED = "2026-01-01T00:10:00Z"
WORKER = Instance(
    "i-1", "running", csr.seconds(CREATED) - 600, "10.0.0.5", NAME, addresses=frozenset({"10.0.0.5", NAME})
)
OTHER = Instance(
    "i-2", "running", WORKER.launched, "10.0.0.6", "ip-10-0-0-6.ec2.internal", addresses=frozenset({"10.0.0.6"})
)
JUDGE = csr.Judge([WORKER, OTHER], nodes=())


def client(name=NAME, **changes):
    groups = [
        "system:serviceaccounts",
        "system:serviceaccounts:openshift-machine-config-operator",
        "system:authenticated",
    ]
    spec = {
        "signerName": csr.CLIENT_SIGNER,
        "username": csr.BOOTSTRAPPER,
        "groups": groups,
        "request": signing_request(name),
    }
    return {
        "metadata": {"creationTimestamp": CREATED},
        "spec": {**spec, "usages": ["digital signature", "client auth"], **changes},
    }


def serving(alternatives=(NAME, "10.0.0.5"), **changes):
    spec = {
        "signerName": csr.SERVING_SIGNER,
        "username": f"system:node:{NAME}",
        "groups": ["system:nodes", "system:authenticated"],
        "usages": ["digital signature", "key encipherment", "server auth"],
        "request": signing_request(NAME, alternatives),
    }
    return client(**{**spec, **changes})


def test_our_own_are_approved():
    assert JUDGE.objection(client()) is None
    assert replace(JUDGE, nodes=[NAME], window=1).objection(serving()) is None
    assert replace(JUDGE, domains=["corp.example"]).objection(client("ip-10-0-0-5.corp.example")) is None


@pytest.mark.parametrize(
    ("request_", "why"),
    [
        (client("ip-10-0-0-7.ec2.internal"), "not one of the cluster's running instances"),
        (client("ip-10-0-0-5.corp.example"), "not one of the cluster's running instances"),
        (client(username="developer"), "not from the node bootstrapper"),
        (client(groups=["system:authenticated"]), "not from the node bootstrapper"),
        (client(usages=["digital signature", "client auth", "server auth"]), "it asks for"),
        (client(request=signing_request(NAME, organisation="system:masters")), "not a node"),
        (client(request=signing_request(NAME, [NAME])), "host names in a client certificate"),
        (client(request="bm90IFBFTQ=="), "cannot be read"),
        (serving([NAME, "10.0.0.6"]), "also asks for 10.0.0.6"),
        (serving([NAME, "api.example.com"]), "also asks for api.example.com"),
        (serving(username=f"system:node:{OTHER.private_name}"), "itself"),
        (serving(groups=["system:authenticated"]), "itself"),
    ],
)
def test_others_are_not(request_, why):
    assert why in JUDGE.objection(request_)


@pytest.mark.parametrize(
    ("judge", "why"),
    [
        (replace(JUDGE, nodes=[NAME]), "has already joined"),
        (replace(JUDGE, nodes=["ip-10-0-0-5"]), "has already joined"),
        (replace(JUDGE, window=599), "more than ocp_upi_join_window"),
        (replace(JUDGE, instances=[replace(WORKER, launched=WORKER.launched + 611)]), "older than i-1"),
        (replace(JUDGE, instances=[replace(WORKER, state="stopped")]), "running instances"),
    ],
)
def test_a_good_request_at_the_wrong_time(judge, why):
    assert why in judge.objection(client())


def test_only_undecided_kubelet_requests_are_looked_at():
    assert csr.awaits_us(client())
    assert not csr.awaits_us({**client(), "status": {"conditions": [{"type": "Denied"}]}})
    assert not csr.awaits_us(client(signerName="kubernetes.io/kube-apiserver-client"))
    assert not csr.awaits_us(client(username=f"system:node:{NAME}"))
