"""What the collection relies on k3s to do. Nothing here runs the collection, so it cannot agree with itself."""

import hashlib
import json
import re

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._k3s.diagnosis import remedy_for

from tests.lab.machine import wait_until
from tests.molecule.k3s_single.driver import ADMIN, DATA, NODE, URL, K3s
from tests.standins.k3s.release import PROGRAM


@pytest.fixture(scope="module")
def k3s(lab, settings, version):
    k3s = K3s(lab, settings)
    k3s.sh(f"install /opt/lab/share/{version}/{PROGRAM} /usr/local/bin/k3s")
    drop_ins = "/etc/rancher/k3s/config.yaml.d"
    first = {"token": "server-pw", "agent-token": "agent-pw", "node-label": ["a=1"], "tls-san": ["dropped.test"]}
    k3s.write(f"{drop_ins}/1.yaml", {**settings, **first, "node-ip": [k3s.address], "no-such-key": 1})
    k3s.write(f"{drop_ins}/2.YML", {"node-label+": ["b=2"], "tls-san": ["kept.test"], "node-taint": ["t=1:NoSchedule"]})
    k3s.write(f"{drop_ins}/3.yaml.off", {"cluster-cidr": "banana"})
    k3s.start()
    return k3s


def test_version(k3s, version):
    assert k3s.sh("k3s --version").split()[:3] == ["k3s", "version", version]
    assert k3s.node()["status"]["nodeInfo"]["kubeletVersion"] == version


def test_drop_ins_append_and_replace_and_a_server_only_logs_a_typo(k3s):
    assert {"a": "1", "b": "2"}.items() <= k3s.node()["metadata"]["labels"].items()
    names = k3s.sh("openssl s_client -connect 127.0.0.1:6443 </dev/null | openssl x509 -noout -ext subjectAltName")
    assert ("kept.test" in names, "dropped.test" in names, k3s.address in names) == (True, False, True)
    assert "Unknown flag --no-such-key" in k3s.sh("journalctl --unit=k3s")


def test_a_good_start_shows_no_final_cause(k3s):
    assert not remedy_for(k3s.sh("journalctl --unit=k3s --output=cat"), final_only=True)


def test_identity_and_tokens(k3s):
    ca = k3s.sh(f"cat {DATA}/server/tls/server-ca.crt")
    assert k3s.get(f"{URL}/cacerts") == (200, ca) == (200, k3s.sh(f"cat {DATA}/agent/server-ca.crt"))
    assert k3s.sh(f"cat {DATA}/server/token") == f"K10{hashlib.sha256(ca.encode()).hexdigest()}::server:server-pw\n"
    rows = {tuple(line.split(",")[:2]) for line in k3s.sh(f"cat {DATA}/server/cred/passwd").split()}
    assert rows == {("server-pw", "server"), ("agent-pw", "node")}
    statuses = [k3s.get(f"{URL}/v1-k3s/config", f"--user node:{password}")[0] for password in ("agent-pw", "server-pw")]
    assert statuses == [200, 401]


def test_the_api_wants_credentials(k3s):
    assert k3s.get(f"{URL}/readyz")[0] == 401
    assert k3s.get(f"{URL}/readyz", ADMIN) == (200, "ok")
    assert f"server: {URL}" in k3s.sh(f"cat {DATA}/agent/kubelet.kubeconfig")
    assert k3s.sh("stat -c %a /etc/rancher/k3s/k3s.yaml") == "600\n"
    assert k3s.sh(f"k3s kubectl -n kube-system get secret {NODE}.node-password.k3s -o name")


def test_without_cluster_init_it_is_sqlite_and_converts(k3s):
    assert k3s.sh(f"ls -d {DATA}/server/db/state.db {DATA}/server/db/etcd/member", check=False).split() == [
        f"{DATA}/server/db/state.db"
    ]
    assert k3s.get("http://127.0.0.1:2381/health")[0] == 0
    k3s.sh("k3s kubectl create configmap survivor")
    k3s.write("/etc/rancher/k3s/config.yaml.d/4.yaml", {"cluster-init": True})
    k3s.start()
    k3s.sh(f"test -d {DATA}/server/db/etcd/member/wal && k3s kubectl get configmap survivor")


def test_etcd_data_outweighs_the_configuration_and_taints_count_only_once(k3s):
    later = {"server": "https://127.0.0.1:7443", "node-taint": ["u=1:NoSchedule"], "node-label": ["a=2"]}
    k3s.write("/etc/rancher/k3s/config.yaml.d/4.yaml", later)
    k3s.start()
    wait_until(lambda: k3s.node()["metadata"]["labels"]["a"] == "2", "the label")
    assert [taint["key"] for taint in k3s.node()["spec"]["taints"] if len(taint["key"]) == 1] == ["t"]


def test_etcd_answers_without_certificates(k3s):
    assert k3s.get("http://127.0.0.1:2381/health")[0] == 200
    (member,) = json.loads(k3s.get(f"{URL}/db/info")[1])["members"]
    assert re.fullmatch(rf"{NODE}-[0-9a-f]{{8}}", member["name"])
    assert member["name"] == k3s.sh(f"cat {DATA}/server/db/etcd/name")
    assert (member["peerURLs"], member.get("isLearner")) == ([f"https://{k3s.address}:2380"], None)


JOIN = {"server": URL, "token": "server-pw", "agent-token": "agent-pw"}
AGENT = {"server": URL, "token": "agent-pw"}
NOWHERE = {"server": "https://127.0.0.1:7443"}


@pytest.mark.parametrize(
    ("role", "config", "said", "exits", "remedy"),
    [
        ("agent", {**AGENT, "cluster-cidr": "10.1.0.0/16"}, "not defined: -cluster-cidr", True, "key cluster-cidr"),
        ("agent", {**AGENT, "token": "wrong"}, "401 Unauthorized|not authorized", False, "rejected the token"),
        ("agent", {**AGENT, **NOWHERE}, "failed to get CA certs", False, "does not answer"),
        (
            "agent",
            {**AGENT, "token": f"K10{'0' * 64}::node:agent-pw"},
            "CA hash does not match",
            False,
            "another cluster",
        ),
        ("server", {"https-listen-port": "banana"}, "invalid value", True, "https-listen-port"),
        ("server", {**JOIN, **NOWHERE, "cluster-init": True}, "failed to get CA certs", True, "does not answer"),
        ("server", {**JOIN, "token": "agent-pw"}, "401 Unauthorized|not authorized", True, "rejected the token"),
        ("server", {}, "address already in use", True, "port 6443"),
    ],
)
def test_starts_that_fail(k3s, role, config, said, exits, remedy):
    output, exited = k3s.beside(role, {**(k3s.settings if role == "server" else {}), **config}, said)
    assert (bool(re.search(said, output)), exited) == (True, exits)
    assert remedy in remedy_for(output)
    k3s.sh("test ! -e /var/second/agent/client-kubelet.crt && test ! -e /var/second/server/db/etcd/member")


def test_a_name_is_tied_to_its_password(k3s):
    k3s.sh("cd /etc/rancher/node && mv password password.kept")
    output, exited = k3s.beside("agent", {**AGENT, "node-name": NODE}, "Node password rejected")
    k3s.sh("cd /etc/rancher/node && mv password.kept password && test ! -e /var/second/agent/client-kubelet.crt")
    assert ("slipway_replace_stale_node" in remedy_for(output), exited) == (True, False)


def test_another_token_does_not_open_the_data(k3s):
    k3s.stop()
    k3s.write("/etc/rancher/k3s/config.yaml.d/4.yaml", {"token": "changed"})
    output = k3s.sh("systemd-run --wait --pipe -p RuntimeMaxSec=90 k3s server 2>&1", check=False)
    assert "another token" in remedy_for(output)
