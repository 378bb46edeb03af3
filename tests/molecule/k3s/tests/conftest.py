import json
from dataclasses import replace

import pytest

from tests.lab.evidence import watching

TLS = "/var/lib/rancher/k3s/server/tls"


class Cluster:
    """What the tests see of the cluster, without the collection's help."""

    servers = ("a.site1", "a.site2", "third")
    agents = ("192.168.77.21", "two")
    hosts = servers + agents
    node_names = ("a.site1", "a.site2", "one", "server-three", "two")

    def __init__(self, lab, layout, kubectl):
        self._lab, self._layout, self._kubectl = lab, layout, kubectl

    def sh(self, host, script):
        return self._lab.exec(host, script).stdout.strip()

    def inventory(self, *hosts, changes=None, **fields):
        """All hosts, or those named. `fields` changes what the inventory says of the last of them."""
        nodes = [self._lab.nodes[name] for name in hosts or self.hosts]
        self._layout.write_inventory(self._lab, changes, [*nodes[:-1], replace(nodes[-1], **fields)])

    def get(self, *arguments):
        return json.loads(self._kubectl("get", *arguments, "--output=json"))

    def ready(self):
        nodes = self.get("nodes")["items"]
        return tuple(node["metadata"]["name"] for node in nodes if node["status"]["conditions"][0]["status"] == "True")

    def pids(self):
        return {
            host: self.sh(host, "systemctl show --value -p MainPID k3s k3s-agent | sort -n | tail -1")
            for host in self.hosts
        }

    def restarted_since(self, before):
        return tuple(host for host, pid in self.pids().items() if pid != before[host])

    def starts(self, host):
        """The time and unit of each start of k3s."""
        lines = self.sh(host, "journalctl --output=json --grep='msg=.Starting k3s'").splitlines()
        return [(int(line["__REALTIME_TIMESTAMP"]), line["_SYSTEMD_UNIT"]) for line in map(json.loads, lines)]

    def voters(self, host):
        members = json.loads(self.sh(host, "curl -sk https://127.0.0.1:6443/db/info"))["members"]
        return sorted(member["name"].rpartition("-")[0] for member in members if not member.get("isLearner"))

    def identities(self, *hosts):
        return {self.sh(host, f"sha256sum <{TLS}/server-ca.crt") for host in hosts}

    def passwords(self):
        return [line.split(",")[0] for line in self.sh("a.site2", f"cat {TLS}/../cred/passwd").split()]

    def readiness(self):
        """Asks every server's real API server, five times a second."""
        identity = self._lab.directory / "admin.pem"
        identity.write_text(self.sh("a.site2", f"cat {TLS}/client-admin.crt {TLS}/client-admin.key"))
        return watching((f"https://{self._lab.address(host)}:6443/readyz" for host in self.servers), identity=identity)


@pytest.fixture
def cluster(lab, layout, kubectl):
    cluster = Cluster(lab, layout, kubectl)
    cluster.inventory()
    return cluster
