"""Runs k3s on the one host by hand, without the collection."""

import json
import re
import time

import yaml

from tests.lab.machine import wait_until

NODE = "solo.example.test"
DATA = "/var/lib/rancher/k3s"
URL = "https://127.0.0.1:6443"
ADMIN = f"--cert {DATA}/server/tls/client-admin.crt --key {DATA}/server/tls/client-admin.key"
KUBELET = f"--cert {DATA}/agent/client-kubelet.crt --key {DATA}/agent/client-kubelet.key"


class K3s:
    def __init__(self, lab, settings):
        self.lab, self.settings, self.address = lab, settings, lab.address("solo")

    def sh(self, script, **options):
        return self.lab.exec("solo", script, **options).stdout

    def write(self, path, content):
        self.sh(f"mkdir -p $(dirname {path}) && cat >{path}", input=yaml.safe_dump(content))

    def get(self, url, credentials=""):
        body, _, status = self.sh(f"curl -sk -m5 {credentials} -w '\n%{{http_code}}' {url}", check=False).rpartition(
            "\n"
        )
        return int(status), body

    def node(self):
        status, body = self.get(f"{URL}/api/v1/nodes/{NODE}", KUBELET)
        return json.loads(body) if status == 200 else {}

    def ready_since(self, since):
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(since))
        conditions = self.node().get("status", {}).get("conditions", [])
        return any(
            c["type"] == "Ready" and c["status"] == "True" and c["lastHeartbeatTime"] >= stamp for c in conditions
        )

    def start(self):
        """Returns once k3s has told systemd that it is ready, and its kubelet has reported."""
        self.stop()
        since = time.time()
        self.sh("systemd-run --unit=k3s -p Type=notify -p TimeoutStartSec=180 -p Delegate=yes k3s server")
        wait_until(lambda: self.ready_since(since), "a fresh heartbeat", 120, 1)

    def stop(self):
        self.sh("systemctl stop k3s; systemctl reset-failed k3s", check=False)

    def beside(self, role, config, until):
        """Run a second, empty k3s until it exits or `until` shows in its output. Returns that, and if it exited."""
        self.sh("rm -rf /var/second")
        own = {"data-dir": "/var/second", "node-name": "second", "lb-server-port": 7444, "node-ip": self.address}
        self.write("/var/second/config.yaml", {"container-runtime-endpoint": "/run/none.sock", **own, **config})
        self.sh(
            # systemd-run can return before the unit has opened its log.
            "touch /var/second/log; "
            "systemd-run --collect --unit=second -p StandardOutput=file:/var/second/log "
            f"--setenv=K3S_CONFIG_FILE=/var/second/config.yaml k3s {role}"
        )

        def exited():
            return self.sh("systemctl is-active second", check=False).strip() != "active"

        try:
            wait_until(lambda: re.search(until, self.sh("cat /var/second/log")) or exited(), until, 60, 0.5)
            time.sleep(1.5)
            return self.sh("cat /var/second/log"), exited()
        finally:
            print(self.sh("systemctl stop second; tail -n 5 /var/second/log", check=False))
