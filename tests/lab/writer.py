"""A client that keeps storing numbered objects, to prove that no acknowledged write is lost."""

from __future__ import annotations

import base64
import http.client
import itertools
import json
import ssl
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import yaml

LABEL = "written-by"


def access(kubeconfig: Path) -> tuple[str, ssl.SSLContext]:
    config = yaml.safe_load(kubeconfig.read_text())
    cluster, user = config["clusters"][0]["cluster"], config["users"][0]["user"]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=base64.b64decode(cluster["certificate-authority-data"]).decode())
    with tempfile.NamedTemporaryFile() as identity:
        identity.write(base64.b64decode(user["client-certificate-data"]) + base64.b64decode(user["client-key-data"]))
        identity.flush()
        context.load_cert_chain(identity.name)
    return urlsplit(cluster["server"]).netloc, context


@contextmanager
def writing(kubeconfig: Path, writer: str) -> Iterator[list[str]]:
    """Yields the growing list of the ConfigMaps that the API has acknowledged. Each has `writer` as its LABEL."""
    address, context = access(kubeconfig)
    acknowledged: list[str] = []
    done = threading.Event()

    def keep_writing() -> None:
        for number in itertools.takewhile(lambda _: not done.wait(0.25), itertools.count()):
            name = f"{writer}-{number}"
            body = json.dumps({"metadata": {"name": name, "labels": {LABEL: writer}}})
            connection = http.client.HTTPSConnection(address, timeout=5, context=context)
            with suppress(OSError, http.client.HTTPException), closing(connection):
                connection.request(
                    "POST", "/api/v1/namespaces/default/configmaps", body, {"Content-Type": "application/json"}
                )
                if connection.getresponse().status == 201:
                    acknowledged.append(name)

    thread = threading.Thread(target=keep_writing)
    thread.start()
    try:
        yield acknowledged
    finally:
        done.set()
        thread.join()
