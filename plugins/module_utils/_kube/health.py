"""Asks the API what keeps a cluster from being healthy though its nodes are Ready. Only status.yml pays for this."""

from __future__ import annotations

import calendar
import json
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TypedDict

from .._host.errors import SlipwayError
from . import approver, csr
from .api import ApiError, Object, Ref, get
from .kubectl import Kubectl
from .rollouts import trouble_of

_DNS_SERVICE = Ref("v1", "Service", "kube-dns", "kube-system")
_DNS_APPS = ("kube-dns", "coredns", "node-local-dns")
_NETWORK_APPS = {
    *("kube-proxy", "slipway-network-policies", "cilium-operator", "cilium-envoy"),
    *("tigera-operator", "calico-typha", "calico-kube-controllers", "calico-apiserver"),
}
# What is at work for longer than this is stuck: an approver, and Helm.
_APPROVAL_SECONDS, _HELM_SECONDS = 300, 1800
# kubectl prints no more than this, since a release's Secret holds its values.
_REVISIONS = '{range .items[*]}{.metadata.namespace} {.metadata.creationTimestamp} {.metadata.labels}{"\\n"}{end}'


class HealthFacts(TypedDict):
    """Each check has its faults, as sentences."""

    dns: list[str]
    network: list[str]
    certificate_requests: list[str]
    releases: list[str]


def _age(timestamp: str) -> float:
    return time.time() - calendar.timegm(time.strptime(timestamp, "%Y-%m-%dT%H:%M:%SZ"))


def _counts(workload: Object) -> tuple[int, int]:
    """Returns how many of its pods are available, and how many are wanted."""
    status = workload.get("status", {})
    if workload["kind"] == "Deployment":
        return status.get("availableReplicas", 0), workload["spec"]["replicas"]
    return status.get("numberAvailable", 0), status.get("desiredNumberScheduled", 0)


def _shortfalls(api: Kubectl, purpose: str, workloads: Sequence[Object]) -> Iterator[str]:
    for workload in workloads:
        available, wanted = _counts(workload)
        if available < wanted:
            ref, labels = Ref.of(workload), workload["spec"]["selector"].get("matchLabels", {})
            pods = api.search("v1", "Pod", namespace=ref.namespace, selector=",".join(map("=".join, labels.items())))
            cause = next((f" ({line[:200]})" for line in trouble_of(pods)), "")
            yield f"{purpose}: {ref} has {available} of {wanted} pods available{cause}."


def _app_of(workload: Object) -> str:
    return str(workload["spec"]["template"]["metadata"].get("labels", {}).get("k8s-app"))


@cache
def _workloads(api: Kubectl) -> list[Object]:
    return [each for kind in ("DaemonSet", "Deployment") for each in api.search("apps/v1", kind)]


def _dns(api: Kubectl) -> Iterator[str]:
    """A cluster without the Service has turned its DNS off."""
    found = (each for each in _workloads(api) if Ref.of(each).namespace == "kube-system")
    servers = [each for each in found if _app_of(each) in _DNS_APPS]
    yield from _shortfalls(api, "DNS", servers)
    if not any(_counts(each)[1] for each in servers) and (service := get(api, _DNS_SERVICE)):
        selector = ",".join(map("=".join, service["spec"].get("selector", {}).items()))
        if selector and not api.search("v1", "Pod", namespace=_DNS_SERVICE.namespace, selector=selector):
            yield f"DNS: {_DNS_SERVICE} has no pods."


def installs_a_cni(workload: Object) -> bool:
    """Whichever CNI it is, it writes its configuration to the host."""
    paths = (
        each.get("hostPath", {}).get("path", "") for each in workload["spec"]["template"]["spec"].get("volumes", ())
    )
    return any("/cni/net.d" in path for path in paths)


def _network(api: Kubectl) -> Iterator[str]:
    parts = [
        each
        for each in _workloads(api)
        if installs_a_cni(each) or {_app_of(each), each["metadata"]["name"]} & _NETWORK_APPS
    ]
    return _shortfalls(api, "The network", parts)


def _certificate_requests(api: Kubectl) -> Iterator[str]:
    """A kubelet asks again and again, so only its last request counts."""
    names = approver.stored_names(api)
    for signer in (csr.SERVING_SIGNER, csr.CLIENT_SIGNER):
        by_age = sorted(approver.requests(api, signer), key=lambda each: each["metadata"]["creationTimestamp"])
        for sender, request in {csr.node_of(each): each for each in by_age}.items():
            verdicts = csr.verdicts(request)
            if request.get("status", {}).get("certificate"):
                continue
            why = csr.objection(request, names) if signer == csr.SERVING_SIGNER and not verdicts else ""
            if why or verdicts - {"Approved"} or _age(request["metadata"]["creationTimestamp"]) > _APPROVAL_SECONDS:
                state = " and ".join(sorted(verdicts)).lower() or "pending"
                since = f", since {why}" if why else ", and not signed" if state == "approved" else ""
                yield f"The certificate request {request['metadata']['name']} of {sender} is {state}{since}."


def _releases(api: Kubectl) -> Iterator[str]:
    options = ("--all-namespaces", "--selector=owner=helm,status!=superseded", f"--output=jsonpath={_REVISIONS}")
    lines = (line.split(" ", 2) for line in api.run("get", "secrets", *options).splitlines())
    revisions = [{**json.loads(labels), "namespace": namespace, "at": at} for namespace, at, labels in lines]
    numbered = sorted(
        (each for each in revisions if each.get("version", "").isdecimal()), key=lambda e: int(e["version"])
    )
    for name, last in {f"{each['namespace']}/{each.get('name')}": each for each in numbered}.items():
        status = last.get("status", "")
        if status == "failed" or (status.startswith("pending") and _age(last["at"]) > _HELM_SECONDS):
            yield f"The Helm release {name} has the status {status}, at revision {last['version']}."
    # k3s installs its charts in Jobs. One that cannot fetch its chart leaves no release.
    for job in api.search("batch/v1", "Job", selector="helmcharts.helm.cattle.io/chart"):
        if not job.get("status", {}).get("succeeded") and _age(job["metadata"]["creationTimestamp"]) > _HELM_SECONDS:
            yield f"{Ref.of(job)}, which installs a chart, has not succeeded."


def observe(*, kubectl: Sequence[str], kubeconfig: str) -> HealthFacts | None:
    """Returns None if this server's API does not answer. A check that cannot be made is a fault."""
    api = Kubectl(kubectl, kubeconfig)

    def faults(check: Callable[[Kubectl], Iterator[str]], subject: str) -> list[str]:
        try:
            return list(check(api))
        except ApiError as error:
            return [f"The API did not tell of {subject}: {error.evidence.strip().splitlines()[-1][:300]}"]

    try:
        api.run("get", "--raw=/readyz", timeout=5)
    except SlipwayError:
        return None
    return {
        "dns": faults(_dns, "DNS"),
        "network": faults(_network, "the network"),
        "certificate_requests": faults(_certificate_requests, "certificate requests"),
        "releases": faults(_releases, "Helm's releases"),
    }
