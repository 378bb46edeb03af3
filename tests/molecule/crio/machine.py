"""The scenario's node: a registry that wants a password, a unit that plays the kubelet, and pods."""

import json
import tarfile
import uuid

from tests.lab.machine import wait_until
from tests.lab.programs import debian_tree

REGISTRY = "192.168.77.11:5000"
USERNAME, PASSWORD = "puller", "s3cret-Pull%word"
CRICTL = "/opt/bin/crictl"
NODE_NETWORK = 2

# The test's hooks let it fail as it starts, or hang as it stops.
_KUBELET = """[Service]
ExecStartPre=/bin/sh -c '. /etc/kubelet-start'
ExecStart=/bin/sleep infinity
ExecStopPost=/bin/sh -c '. /etc/kubelet-stop'
"""
_NETWORK = {
    "cniVersion": "1.0.0",
    "name": "pods",
    "plugins": [{"type": "bridge", "bridge": "cni0", "ipam": {"type": "host-local", "subnet": "10.85.0.0/16"}}],
}


class Machine:
    def __init__(self, lab, name):
        self.lab = lab
        self.name = name

    def sh(self, script, **options):
        return self.lab.exec(self.name, script, **options).stdout.strip()

    def write(self, path, text):
        self.sh(f'mkdir -p "$(dirname {path})" && cat >{path}', input=text)

    def start_registry(self):
        digest = self.sh("perl -e 'print crypt(<STDIN>, q($2b$04$) . q(.) x 22)'", input=PASSWORD)
        self.write("/etc/docker/registry/htpasswd", f"{USERNAME}:{digest}\n")
        config = {
            "version": 0.1,
            "storage": {"filesystem": {"rootdirectory": "/var/lib/docker-registry"}},
            "http": {"addr": ":5000"},
            "auth": {"htpasswd": {"realm": "lab", "path": "/etc/docker/registry/htpasswd"}},
        }
        self.write("/etc/docker/registry/config.yml", json.dumps(config))
        self.sh("systemctl restart docker-registry")
        wait_until(lambda: self.sh("ss -Hltn sport = 5000"), "the registry")

    def push(self, image, name):
        self.lab.podman("push", "--tls-verify=false", f"--creds={USERNAME}:{PASSWORD}", image, f"{REGISTRY}/{name}")

    def push_pause(self):
        archive = self.lab.directory / "pause.tar"
        with tarfile.open(archive, "w") as layer:
            layer.add(debian_tree() / "usr/bin/catatonit", "pause")
        self.lab.podman("import", '--change=ENTRYPOINT ["/pause", "-P"]', archive, "localhost/crio-pause")
        self.push("localhost/crio-pause", "pause:1")
        self.lab.podman("rmi", "localhost/crio-pause")

    def add_network_and_kubelet(self):
        self.write("/etc/cni/net.d/10-pods.conflist", json.dumps(_NETWORK))
        self.write("/etc/systemd/system/kubelet.service", _KUBELET)
        self.sh("touch /etc/kubelet-start /etc/kubelet-stop; systemctl daemon-reload; systemctl start kubelet")

    def run_pod(self, name, *, host_network=False, labels=None):
        namespaces = {"namespace_options": {"network": NODE_NETWORK if host_network else 0, "pid": 1}}
        pod = {
            "metadata": {"name": name, "namespace": "default", "uid": str(uuid.uuid4())},
            "labels": labels or {},
            "linux": {"security_context": namespaces},
        }
        container = {
            "metadata": {"name": "main"},
            "image": {"image": "images.test/pause:1"},
            "linux": {"security_context": namespaces},
        }
        files = f"echo '{json.dumps(container)}' >/run/container.json; echo '{json.dumps(pod)}' >/run/pod.json"
        self.sh(f"{files}; {CRICTL} run /run/container.json /run/pod.json")

    def fill(self):
        self.run_pod("cni", host_network=True, labels={"cni": ""})
        self.run_pod("web")

    def pods(self):
        return sorted(item["metadata"]["name"] for item in json.loads(self.sh(f"{CRICTL} pods -o json"))["items"])

    def workloads(self):
        """The ids of the containers' processes, by the kernel's account."""
        listing = [line.split(None, 1) for line in self.sh("ps -e -o pid= -o args=").splitlines()]
        return {int(pid) for pid, command in listing if command.startswith("/pause")}

    def containers_under(self, runtime):
        return len(self.sh(f"/usr/libexec/crio/{runtime} --root /run/{runtime} list --quiet").split())

    def show(self, unit, name):
        return self.sh(f"systemctl show --value --property={name} {unit}")
