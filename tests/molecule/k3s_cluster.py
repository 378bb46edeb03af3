"""A cluster on the k3s stand-in, as the scenarios look at it."""

import json
from dataclasses import replace

from tests.lab.evidence import watching

TLS = "/var/lib/rancher/k3s/server/tls"


class Cluster:
    """What the tests see of the cluster, without the collection's help."""

    def __init__(self, lab, layout, kubectl, node_names=()):
        self._lab, self._layout, self._kubectl = lab, layout, kubectl
        self.servers, self.agents = (
            tuple(node.name for node in layout.nodes if group in node.groups) for group in ("server", "agent")
        )
        self.hosts = self.servers + self.agents
        self.node_names = node_names or tuple(sorted(self.hosts))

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

    def pids(self, *hosts):
        return {
            host: self.sh(host, "systemctl show --value -p MainPID k3s k3s-agent | sort -n | tail -1")
            for host in hosts or self.hosts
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
        return [line.split(",")[0] for line in self.sh(self.servers[1], f"cat {TLS}/../cred/passwd").split()]

    def readiness(self):
        """Asks every server's real API server, five times a second."""
        identity = self._lab.directory / "admin.pem"
        identity.write_text(self.sh(self.servers[1], f"cat {TLS}/client-admin.crt {TLS}/client-admin.key"))
        return watching((f"https://{self._lab.address(host)}:6443/readyz" for host in self.servers), identity=identity)
