"""A stand-in for MetalLB's controller: its webhook and its allocator, against a real API server.

Like the real one, it refuses unreadable and overlapping pools, and takes an address from a Service the moment that no
pool has it. It knows IPv4 allocation only, and announces nothing.
"""

import base64
import ipaddress
import itertools
import json
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ansible_collections.slipway.k8s.plugins.module_utils._kube.api import ApiError, Ref, get

from tests.lab.machine import run

NAMESPACE = "metallb-system"
WEBHOOK_PORT = 9443
WEBHOOKS = Ref("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "metallb-webhook-configuration")
KINDS = {
    "IPAddressPool": "ipaddresspools",
    "L2Advertisement": "l2advertisements",
    "BGPAdvertisement": "bgpadvertisements",
    "BGPPeer": "bgppeers",
    "Community": "communities",
}


def manifest(version):
    """The least that has the shape of MetalLB's manifest."""

    def item(api_version, kind, name, namespace=None, **body):
        metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}

    def definition(kind, plural):
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        served = {"name": "v1beta2" if kind == "BGPPeer" else "v1beta1", "served": True, "storage": True}
        names = {"kind": kind, "plural": plural}
        spec = {
            "group": "metallb.io",
            "scope": "Namespaced",
            "names": names,
            "versions": [{**served, "schema": schema}],
        }
        return item("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.metallb.io", spec=spec)

    def workload(kind, name):
        labels = {"component": name}
        pod = {"containers": [{"name": name, "image": f"quay.io/metallb/{name}:{version}"}]}
        spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
        return item("apps/v1", kind, name, NAMESPACE, spec=spec)

    rule = {"apiGroups": ["metallb.io"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"], "resources": ["*"]}
    webhook = {
        "name": "validation.metallb.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"service": {"name": "metallb-webhook-service", "namespace": NAMESPACE}},
        "rules": [rule],
    }
    ports = [{"port": 443, "targetPort": WEBHOOK_PORT}]
    return [
        item("v1", "Namespace", NAMESPACE),
        *itertools.starmap(definition, KINDS.items()),
        item("v1", "Service", "metallb-webhook-service", NAMESPACE, spec={"ports": ports}),
        workload("Deployment", "controller"),
        workload("DaemonSet", "speaker"),
        item(WEBHOOKS.api_version, WEBHOOKS.kind, WEBHOOKS.name, webhooks=[webhook]),
    ]


def _networks(pool):
    for entry in pool["spec"]["addresses"]:
        if "-" in entry:
            yield from ipaddress.summarize_address_range(
                *(ipaddress.ip_address(end.strip()) for end in entry.split("-"))
            )
        elif "/" in entry:
            yield ipaddress.ip_network(entry, strict=False)
        else:
            raise ValueError(f"invalid CIDR {entry!r}")


class Controller:
    def __init__(self, api, outages):
        self.outages = outages
        self._api = api
        self._lock = threading.Lock()

    def _pools(self):
        found = self._api.search("metallb.io/v1beta1", "IPAddressPool", namespace=NAMESPACE)
        return {pool["metadata"]["name"]: pool for pool in found}

    def objection(self, item):
        if item["kind"] != "IPAddressPool":
            return None
        # The real one watches, and so sees even the shortest gap between two writes.
        self.allocate()
        try:
            pools = {**self._pools(), item["metadata"]["name"]: item}
            networks = [network for pool in pools.values() for network in _networks(pool)]
        except ValueError as error:
            return str(error)
        clashes = ((one, other) for one, other in itertools.combinations(networks, 2) if one.overlaps(other))
        return next((f"CIDR {other} overlaps with already defined CIDR {one}" for one, other in clashes), None)

    def allocate(self):
        with self._lock, suppress(ApiError):
            pool_of = {
                str(address): name
                for name, pool in self._pools().items()
                for network in _networks(pool)
                if network.version == 4
                for address in network
            }
            services = [each for each in self._api.search("v1", "Service") if each["spec"]["type"] == "LoadBalancer"]
            held = {Ref.of(each): each["status"]["loadBalancer"].get("ingress", [{}])[0].get("ip") for each in services}
            for service in services:
                ref, annotations = Ref.of(service), service["metadata"].get("annotations", {})
                asked = annotations.get("metallb.io/loadBalancerIPs")
                choices = [asked] if asked else [held[ref], *(each for each in pool_of if each not in held.values())]
                address = next((each for each in choices if each in pool_of), None)
                if address != held[ref]:
                    ingress = [{"ip": address}] if address else None
                    self._api.patch(ref, {"status": {"loadBalancer": {"ingress": ingress}}}, subresource="status")
                    held[ref] = address
                if annotations.get("metallb.io/ip-allocated-from-pool") != pool_of.get(address):
                    source = {"metallb.io/ip-allocated-from-pool": pool_of.get(address)}
                    self._api.patch(ref, {"metadata": {"annotations": source}})


@contextmanager
def running(api, address, directory, outages=0):
    """Serves the webhook at `address`, and makes the API server trust it. The first `outages` calls get a 503."""
    controller = Controller(api, outages)

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["request"]
            if controller.outages:
                controller.outages -= 1
                self.send_error(503)
                return
            objection = controller.objection(request["object"])
            response = {"uid": request["uid"], "allowed": not objection, "status": {"message": objection or ""}}
            review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(review).encode())

        def log_message(self, *arguments):
            pass

    certificate, key = directory / "webhook.crt", directory / "webhook.key"
    name = f"subjectAltName=DNS:metallb-webhook-service.{NAMESPACE}.svc"
    options = ("-newkey", "ed25519", "-nodes", "-subj", "/CN=webhook", "-addext", name)
    run("openssl", "req", "-x509", *options, "-keyout", key, "-out", certificate)
    webhooks = get(api, WEBHOOKS)["webhooks"]
    for webhook in webhooks:
        webhook["clientConfig"]["caBundle"] = base64.b64encode(certificate.read_bytes()).decode()
    api.patch(WEBHOOKS, {"webhooks": webhooks})

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer((address, WEBHOOK_PORT), Webhook) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.service_actions = controller.allocate
        thread = threading.Thread(target=server.serve_forever, args=(0.3,))
        thread.start()
        try:
            yield controller
        finally:
            server.shutdown()
            thread.join()
