"""A k3s cluster as its modules would report it. Servers are s1, s2 and so on, and workers w1, w2."""

from __future__ import annotations

import base64
import hashlib
import json
import time
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

from ansible_collections.slipway.k8s.plugins.module_utils._arguments import K3sCertificateTimerArgs
from ansible_collections.slipway.k8s.plugins.module_utils._host.wanted import HEADER, File, ManagedUnit, UnitState
from ansible_collections.slipway.k8s.plugins.module_utils._k3s import service as k3s_files
from ansible_collections.slipway.k8s.plugins.module_utils._k3s.tokens import Token
from ansible_collections.slipway.k8s.plugins.module_utils._kube.nodes import UNVERIFIED_ANNOTATION, summary
from ansible_collections.slipway.k8s.plugins.module_utils._node import wanted as node_files
from ansible_collections.slipway.k8s.plugins.module_utils._renewal import k3s as renewal_timer

from tests.runner import verification

Json = dict[str, Any]

_CA = b"the cluster's authority"
_IDENTITY = hashlib.sha256(_CA).hexdigest()
_TOKENS = {"k3s_token": f"K10{_IDENTITY}::server:one", "k3s_agent_token": f"K10{_IDENTITY}::node:two"}
_DIGESTS = {"server": Token("one").digest(_IDENTITY), "node": "two"}
_KUBECONFIG = {
    "current-context": "default",
    "contexts": [{"name": "default", "context": {"cluster": "default", "user": "default"}}],
    "clusters": [{"name": "default", "cluster": {"certificate-authority-data": base64.b64encode(_CA).decode()}}],
    "users": [{"name": "default", "user": {"token": "admin"}}],
}
KEYS = "the encryption keys, in the clear"
_CHANGED = {"changed": True, "changes": ["as scripted"]}
# Modules that change nothing which a later answer depends on.
_ANSWERS = {
    "addon_prune": _CHANGED,
    "k3s_token_info": {"secrets": _TOKENS},
    **{module: {} for module in ("upload", "kube_volume_check", "kube_health", "kube_finish", "verify_listen")},
    **dict.fromkeys(("stage_releases", "k3s_snapshot", "kube_drain", "kube_objects", "kube_node_marks"), _CHANGED),
}
# Subjects of which these hosts have nothing to tell.
_ABSENT = ("vip", "other_kube_vips", "metallb")


@dataclass
class Host:
    name: str
    # The arguments of the last k3s_init.
    k3s: Json | None = None
    record: Json | None = None
    lock: Json | None = None
    node: Json = field(default_factory=lambda: {"packages": [], "modules": [], "sysctls": {}})
    services: dict[str, Json] = field(default_factory=dict)
    # The text of the files that it has been given, by path.
    settings: dict[str, str] = field(default_factory=dict)
    contexts: list[str] = field(default_factory=list)
    is_on: bool = True
    hangs: bool = False
    runs_etcd: bool = True
    has_api: bool = True
    is_ready: bool = True
    # Its pods reach no other node's.
    is_cut_off: bool = False
    # Of its Node.
    annotations: Json = field(default_factory=dict)

    @property
    def is_server(self) -> bool:
        return self.name.startswith("s")

    @property
    def address(self) -> str:
        return f"192.0.2.{int(self.name[1:]) + (0 if self.is_server else 100)}"

    @property
    def is_locked(self) -> bool:
        return bool(self.lock and self.lock["until"] > time.time())

    def install(self, service: ManagedUnit) -> None:
        files = {item.path: item.fingerprint for item in service.items}
        texts = (item for item in service.items if isinstance(item, File) and not item.summary)
        self.settings |= {item.path: item.content for item in texts if item.content.startswith(HEADER)}
        self.services[service.name] = asdict(UnitState(files, files, list(files), active=True, enabled=True))

    def lock_for(self, run: str, holder: Json, seconds: int = 600) -> None:
        self.lock = {"run": run, "holder": holder, "since": time.time(), "until": time.time() + seconds}

    def renew_lock(self, run: str, seconds: int) -> Json | None:
        if self.lock and self.lock["run"] == run:
            self.lock["until"] = seconds and time.time() + seconds
        return self.told_lock()

    def told_lock(self) -> Json | None:
        return self.lock and {**self.lock, "generation": "{run} {until}".format(**self.lock), "live": self.is_locked}


class Cluster(dict[str, Host]):
    """Its hosts by name. A module, or a subject of host_info, that it does not know fails the test."""

    # Of its servers, and of its workers.
    groups = ("server", "agent")

    def __init__(self) -> None:
        self.nodes: list[str] = []
        # The token that the controller has saved. Each run has a home of its own.
        self.saved_token = ""
        # What the record of add-ons has. A closer look finds each of them to be dropped.
        self.addons: Json = {}

    def add(self, *names: str) -> Cluster:
        self.update({name: Host(name) for name in names})
        return self

    def only(self, *names: str) -> Cluster:
        """A copy, as if the other hosts had never been."""
        part = Cluster()
        part.update({name: deepcopy(self[name]) for name in names})
        part.nodes = [name for name in self.nodes if name in names]
        part.saved_token = self.saved_token
        return part

    def answer(self, host: Host, module: str, args: Json) -> Json:
        readers = {"host_info": self._host_info, "slurp": self._slurp, "cluster_hold": self._cluster_hold}
        if module in readers:
            return readers[module](host, args)
        if module == "addon_info":
            dropped = {
                key: {"fate": "remove", "title": key, "name": key, "why": "", "origin": each["origin"]}
                for key, each in self.addons.items()
            }
            return {"review": {"objects": {}, "releases": {}, "lingering": [], "dropped": dropped}}
        if module == "verify_probe":
            return verification.probe(args, [name for name, each in self.items() if each.is_cut_off])
        if module in ("verify_start", "verify_finish"):
            return verification.start(args) if module == "verify_start" else verification.finish(args)
        if module == "k3s_encryption":
            return {**_CHANGED, "secrets": {args.get("returned_as", "config"): KEYS}}
        if module == "verify_record":
            for name in (*args["failed"], *args["passed"]):
                self[name].annotations = {UNVERIFIED_ANNOTATION: "true"} if name in args["failed"] else {}
            return {}
        if module in _ANSWERS:
            return _ANSWERS[module]
        change = {
            "node_setup": self._node_setup,
            "k3s_init": self._k3s_init,
            "k3s_certificate_timer": self._k3s_certificate_timer,
            "user_kubeconfig": self._user_kubeconfig,
            "k3s_leave": self._k3s_leave,
            "kube_node_removal": self._kube_node_removal,
            "host_reset": self._host_reset,
        }[module]
        if not args["_ansible_check_mode"]:
            change(host, args)
        return _CHANGED

    def _host_info(self, host: Host, args: Json) -> Json:
        route = {"address": host.address, "interface": "eth0"}
        facts = {"nodename": host.name, "os_family": "Debian", "distribution": "Debian"}
        seen = {
            "hold": host.told_lock(),
            "record": host.record,
            "facts": {**facts, "default_ipv4": route, "default_ipv6": {}},
            "addresses": {f"{host.address}/24": "eth0"},
            **{"architecture": "amd64", "instance": host.name, "machine_id": host.name, "time": time.time()},
            **{"memory_mib": 4096, "disk_mib": 50000, "cgroups": ["cpu", "cpuset", "memory", "pids"]},
            **{"cgroup_version": 2, "glibc": "glibc 2.41", "listening": [22], "python": "/usr/bin/python3"},
            "services": host.services,
            "staged": [],
        }
        subjects = {
            "k3s": lambda **asked: self._k3s(host, asked["data_dir"]),
            "node": lambda **_: {**host.node, "swap": False, "firewall": None},
            "user_kubeconfig": lambda **_: {"current": bool(host.contexts), "servers": host.contexts},
            "snapshots": lambda **_: {"newest": [], "restore": None},
            "expired": lambda **_: [],
            "settings": lambda **_: host.settings,
            "addons": lambda **_: self.addons if self.nodes else None,
            "admin_certificate": lambda **_: {},
            "copies": lambda **_: {},
            "renewed_hold": host.renew_lock,
            "endpoint_answers": lambda **_: bool(self.nodes),
        }
        asks = ((name, asked) for name, asked in args["subjects"].items() if name not in _ABSENT)
        return {"host": {**seen, **{name: subjects[name](**asked) for name, asked in asks}}}

    def _k3s(self, host: Host, data_dir: str) -> Json:
        absent = ("founding", "first_start_left", "selinux", "selinux_policy", "ostree", "boot_command_line")
        seen = {**dict.fromkeys(absent, False), "running": bool(host.k3s), "real_tools": [], "member": None}
        if host.k3s and host.k3s["config"].get("secrets-encryption"):
            seen["encryption"] = {"is_on": True, "digest": "d", "keys": ["aescbckey", "identity"]}
        if host.k3s:
            etcd = self._etcd(host) if host.is_server else None
            serves = etcd and etcd["healthy"] and host.has_api
            seen["member"] = {
                **{"role": host.k3s["role"], "version": host.k3s["version"], "datastore": "etcd" * host.is_server},
                **{"cluster_id": _IDENTITY, "node_name": host.name, "node_ips": [host.address], "data_dir": data_dir},
                **{"fixed": {}, "digests": _DIGESTS, "joined_through": "", "etcd": etcd},
                "nodes": {name: self._node(self[name]) for name in self.nodes} if serves else None,
            }
        return seen

    def _etcd(self, host: Host) -> Json:
        voters = [self[name] for name in self.nodes if self[name].is_server]
        alive = [each for each in voters if each.is_on and each.runs_etcd]
        if not (host in alive and len(alive) > len(voters) // 2):
            return {"running": host.runs_etcd, "healthy": False, "members": []}
        members = [{"name": each.name, "address": each.address, "learner": False} for each in voters]
        peers = [each.address for each in alive if each is not host]
        return {"running": True, "healthy": True, "members": members, "peers": peers}

    @staticmethod
    def _node(host: Host) -> Json:
        status = {
            "conditions": [{"type": "Ready", "status": str(host.is_on and host.is_ready)}],
            "addresses": [{"type": "InternalIP", "address": host.address}],
        }
        return summary({"metadata": {"annotations": host.annotations}, "spec": {}, "status": status})

    def _slurp(self, host: Host, args: Json) -> Json:
        return {"content": base64.b64encode(json.dumps(_KUBECONFIG).encode()).decode()}

    def _cluster_hold(self, host: Host, args: Json) -> Json:
        if args["state"] != "taken":
            return {"hold": host.renew_lock(args["run"], args["seconds"] if args["state"] == "renewed" else 0)}
        if not (found := host.told_lock()) or found["generation"] == args["after"]:
            host.lock_for(args["run"], args["holder"], args["seconds"])
        return {"hold": host.told_lock()}

    def _node_setup(self, host: Host, args: Json) -> None:
        host.node = {key: args.get(key, empty) for key, empty in host.node.items()}
        for service in node_files.services({**host.node, **args}):
            host.install(service)

    def _k3s_init(self, host: Host, args: Json) -> None:
        if host.name not in self.nodes:
            assert args.get("cluster_init") if not self.nodes else args["token"] in _TOKENS.values()
            self.nodes.append(host.name)
            host.record = {"name": args["cluster_name"], "identity": _IDENTITY, "role": args["role"], "removed": False}
        host.k3s, host.runs_etcd = args, True
        host.install(k3s_files.wanted({"datastore": "etcd", **args, "architecture": "amd64", "binary": None}))

    def _k3s_certificate_timer(self, host: Host, args: Json) -> None:
        host.install(renewal_timer.service({key: args[key] for key in K3sCertificateTimerArgs.__annotations__}))

    def _user_kubeconfig(self, host: Host, args: Json) -> None:
        host.contexts = [args["server"]]

    def _k3s_leave(self, host: Host, args: Json) -> None:
        self.nodes.remove(host.name)

    def _kube_node_removal(self, host: Host, args: Json) -> None:
        self.nodes = [name for name in self.nodes if name not in args["names"]]

    def _host_reset(self, host: Host, args: Json) -> None:
        self.add(host.name)
