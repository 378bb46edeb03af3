"""Builds the cluster without the collection, and looks at it."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.lab.evidence import watching
from tests.lab.machine import wait_until
from tests.standins import installers, metallb
from tests.standins.installers import CONFIG, PROGRAM, UNITS

VIP = "192.168.77.200"
TOKEN, S3_KEY, PROXY_PASSWORD = SECRETS = ("correct-horse", "bucket-staple", "proxy-staple")
SERVERS = ("tim", "k3s-io", "script")
OLD_UNITS = {**dict.fromkeys(SERVERS, "k3s"), "tim-agent": "k3s-node", "xan-agent": "k3s"}
TLS = "/var/lib/rancher/k3s/server/tls"

_ENTRY = {"token": TOKEN, "server": f"https://{VIP}:6443"}
_SHARED = f"--cluster-cidr=10.52.0.0/16 --disable servicelb --tls-san {VIP}"
_PROXY = {"HTTPS_PROXY": f"http://shop:{PROXY_PASSWORD}@192.168.77.1:3128", "NO_PROXY": "*"}
_LAYOUTS = {
    "tim": installers.timothystewart6("server", f"{_SHARED} --node-taint db=yes:PreferNoSchedule", _PROXY, **_ENTRY),
    "k3s-io": installers.k3s_io(
        "server",
        "--disable servicelb --kubelet-arg max-pods=60",
        f"cluster-cidr: 10.52.0.0/16\ntls-san: {VIP}\netcd-s3-secret-key: {S3_KEY}\n",
        **_ENTRY,
    ),
    "script": installers.install_script(
        "server",
        f"{_SHARED} --token {TOKEN}",
        {"K3S_URL": _ENTRY["server"], "K3S_NODE_NAME": "named", "K3S_KUBECONFIG_MODE": "640"},
    ),
    "tim-agent": {
        **installers.timothystewart6("agent", "--kubelet-arg max-pods=70 --data-dir /srv/k3s", **_ENTRY),
        # Like a pod, this process is in the unit's cgroup and must outlive it.
        f"{UNITS}/k3s-node.service.d/pod.conf": "[Service]\nExecStartPost=/usr/bin/setsid --fork sleep infinity\n",
    },
    "xan-agent": installers.xanmanning("agent", "node-label:\n- disk=ssd\n", {"GOGC": 50}, ["Nice=3"], **_ENTRY),
}


def _object(api_version, kind, name, namespace, **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": namespace}, **body}


def _kube_vip():
    variables = [{"name": "cp_enable", "value": "true"}, {"name": "address", "value": VIP}]
    pod = {"containers": [{"name": "kube-vip", "image": "kube-vip/kube-vip:v1.2.2", "env": variables}]}
    labels = {"name": "kube-vip-ds"}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return _object("apps/v1", "DaemonSet", "kube-vip-ds", "kube-system", spec=spec)


class TheirCluster:
    def __init__(self, lab):
        self._lab = lab

    def sh(self, host, script, **options):
        return self._lab.exec(host, script, **options).stdout.strip()

    def on_each(self, function, hosts=OLD_UNITS):
        with ThreadPoolExecutor() as pool:
            return dict(zip(hosts, pool.map(function, hosts)))

    def build(self):
        self.on_each(self._lay_out)
        self.sh("xan-agent", f"mv {PROGRAM} {PROGRAM}-v1.34.3+k3s1 && ln -s {PROGRAM}-v1.34.3+k3s1 {PROGRAM}")
        # No pod runs here, so the address is put where kube-vip would put it.
        self.sh("tim", f"ip address add {VIP}/32 dev eth0")
        self.sh("tim", f"mkdir -p /etc/rancher/k3s; cat >{CONFIG}", input=f"cluster-init: true\ntoken: {TOKEN}\n")
        for hosts in (["tim"], ["k3s-io"], ["script", "tim-agent", "xan-agent"]):
            self.on_each(lambda host: self.sh(host, f"timeout 150 systemctl enable --now {OLD_UNITS[host]}"), hosts)
        self.sh("tim", f"rm {CONFIG}")
        self._deploy()
        wait_until(lambda: self.sh("tim", "k3s kubectl get nodes").count(" Ready") == 5, "five nodes", timeout=60)

    def _lay_out(self, host):
        self.sh(host, f"cp /opt/lab/share/k3s {PROGRAM}")
        for path, text in _LAYOUTS[host].items():
            self.sh(host, f'mkdir -p "$(dirname {path})"; cat >{path}', input=text)
        self.sh(host, f"chmod -f 600 {installers.TOKEN_FILE}; systemctl daemon-reload")

    def _deploy(self):
        def create(*items):
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
            self.sh("tim", "k3s kubectl create --validate=false --filename=-", input=listed)

        create(_kube_vip(), *(item for item in metallb.manifest("v0.16.0") if "Webhook" not in item["kind"]))
        self.sh("tim", "k3s kubectl wait --for=condition=Established crd --all")
        pool = {"addresses": ["192.168.77.210-192.168.77.219"]}
        create(
            _object("metallb.io/v1beta1", "IPAddressPool", "first-pool", metallb.NAMESPACE, spec=pool),
            _object("metallb.io/v1beta1", "L2Advertisement", "default", metallb.NAMESPACE),
            _object("v1", "Service", "shop", "default", spec={"type": "LoadBalancer", "ports": [{"port": 80}]}),
        )
        status = json.dumps({"status": {"loadBalancer": {"ingress": [{"ip": "192.168.77.213"}]}}})
        self.sh("tim", f"k3s kubectl patch service shop --subresource=status --type=merge --patch='{status}'")

    def objects(self):
        """By kind and name: each one's identity, and all that it says apart from bookkeeping."""
        kinds = "nodes,daemonsets,deployments,services,ipaddresspools,l2advertisements"
        found = {}
        for item in json.loads(self.sh("tim", f"k3s kubectl get {kinds} --all-namespaces --output=json"))["items"]:
            status = {key: value for key, value in item.get("status", {}).items() if key != "conditions"}
            labels = item["metadata"]["labels"] if item["kind"] == "Node" else None
            found[item["kind"], item["metadata"]["name"]] = (item["metadata"]["uid"], item.get("spec"), status, labels)
        return found

    def identity(self):
        """Each server's CA, tokens and etcd members."""
        script = f"cat {TLS}/server-ca.crt {TLS}/../cred/passwd; curl -sk https://127.0.0.1:6443/db/info"
        return self.on_each(lambda host: self.sh(host, script), SERVERS)

    def pids(self):
        script = "systemctl show --value -p MainPID k3s k3s-agent k3s-node | sort -n | tail -1"
        return self.on_each(lambda host: self.sh(host, script))

    def readiness(self):
        """Asks every server's real API server, five times a second."""
        identity = self._lab.directory / "admin.pem"
        identity.write_text(self.sh("tim", f"cat {TLS}/client-admin.crt {TLS}/client-admin.key"))
        return watching((f"https://{self._lab.address(host)}:6443/readyz" for host in SERVERS), identity=identity)
