"""Reads configuration and tokens by k3s's rules."""

import hashlib
import ipaddress
import os
import re
import socket
from pathlib import Path

import yaml

from .flags import FLAGS
from .process import Fatal, bracketed, log, request, tls, until

CONFIG = Path("/etc/rancher/k3s/config.yaml")
_DEFAULTS = {
    "data-dir": "/var/lib/rancher/k3s",
    "https-listen-port": 6443,
    "lb-server-port": 6444,
    "cluster-cidr": ["10.42.0.0/16"],
    "service-cidr": ["10.43.0.0/16"],
    "cluster-domain": "cluster.local",
    "flannel-backend": "vxlan",
    "write-kubeconfig-mode": "600",
    "private-registry": "/etc/rancher/k3s/registries.yaml",
}
_VARIABLES = {
    "K3S_AGENT_TOKEN": "agent-token",
    "K3S_CLUSTER_INIT": "cluster-init",
    "K3S_KUBECONFIG_MODE": "write-kubeconfig-mode",
    "K3S_NODE_NAME": "node-name",
    "K3S_TOKEN": "token",
    "K3S_TOKEN_FILE": "token-file",
    "K3S_URL": "server",
}
_SWITCH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


def _as_list(value):
    return value if isinstance(value, list) else [value]


def _load(path):
    try:
        return yaml.safe_load(path.read_text()) or {}
    except yaml.YAMLError as error:
        raise Fatal(f"yaml: line {error.problem_mark.line + 1}: {error.problem}") from error


def _from_arguments(role, arguments):
    values, words = {}, iter(arguments)
    for word in words:
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-") or name not in FLAGS[role]:
            raise Fatal(f"flag provided but not defined: -{name}")
        if not equals and (value := "true" if FLAGS[role][name] == "?" else next(words, None)) is None:
            raise Fatal(f"flag needs an argument: -{name}")
        values.setdefault(name, []).append(value)
    return values


def _from_everywhere(role, arguments):
    """Flags come after the files' values, and a variable counts only where both are silent."""
    flags = _from_arguments(role, arguments)
    main = Path(os.environ.get("K3S_CONFIG_FILE") or flags.get("config", [CONFIG])[0])
    values = _from_files(main)
    for name, items in flags.items():
        values[name] = values.get(name, []) + items
    for variable, name in _VARIABLES.items():
        if name in FLAGS[role] and os.environ.get(variable):
            values.setdefault(name, [os.environ[variable]])
    return values


def _from_files(main):
    drop_ins = sorted(path for path in Path(f"{main}.d").glob("*") if path.suffix.lower() in (".yaml", ".yml"))
    values = {}
    for path in filter(Path.is_file, [main, *drop_ins]):
        for key, value in _load(path).items():
            name = key.removesuffix("+")
            values[name] = (values.get(name, []) if key.endswith("+") else []) + _as_list(value)
    return values


def _typed(name, kind, values):
    texts = ["" if value is None else str(value).lower() if isinstance(value, bool) else str(value) for value in values]
    try:
        return texts if kind == "*" else {"?": lambda text: _SWITCH[text.lower()], "#": int, "": str}[kind](texts[-1])
    except (KeyError, ValueError) as error:
        raise Fatal(f'invalid value "{texts[-1]}" for flag -{name}: parse error') from error


class Settings(dict):
    """A flag that is not set reads as empty."""

    def __init__(self, role, arguments, version):
        super().__init__(_DEFAULTS)
        for name, values in _from_everywhere(role, arguments).items():
            if name in FLAGS[role]:
                self.update({name: _typed(name, FLAGS[role][name], values)} if values else {})
            elif role != "agent":
                log("warning", f"Unknown flag --{name} found in config.yaml, skipping\n")
            else:
                raise Fatal(f"flag provided but not defined: -{name}")
        for name in ("token", "agent-token"):
            if self[f"{name}-file"]:
                until(Path(self[f"{name}-file"]).exists)
                self[name] = Path(self[f"{name}-file"]).read_text().strip()
        if Path(self["private-registry"]).exists():
            _load(Path(self["private-registry"]))
        self.version = version
        self.data = Path(self["data-dir"])
        self.name = (self["node-name"] or socket.gethostname()).lower()
        self.addresses = self.items_of("node-ip") or ([] if role == "etcd-snapshot" else [_default_address()])
        self.pod_ranges, self.service_ranges = self._ranges("cluster-cidr"), self._ranges("service-cidr")
        self.loopback = "::1" if self.service_ranges[0].version == 6 else "127.0.0.1"

    def __missing__(self, name):
        return ""

    def items_of(self, name):
        return [part for item in self[name] for part in item.split(",")]

    def local(self, port, scheme="https"):
        return f"{scheme}://{bracketed(self.loopback)}:{port}"

    def _ranges(self, name):
        for text in self.items_of(name):
            try:
                ipaddress.ip_network(text, strict=False)
            except ValueError as error:
                raise Fatal(f"invalid {name} {text}: invalid CIDR address: {text}") from error
        return [ipaddress.ip_network(text, strict=False) for text in self.items_of(name)]

    def critical(self):
        names = (
            "cluster-cidr service-cidr cluster-dns cluster-domain disable-cloud-controller disable-helm-controller "
            "disable-network-policy secrets-encryption embedded-registry flannel-backend flannel-ipv6-masq"
        )
        shared = {name: self[name] or "" for name in names.split()}
        return {**shared, "disable-service-lb": "servicelb" in self.items_of("disable")}


def _default_address():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.connect(("192.0.2.1", 9))  # Picks a route; sends nothing.
        except OSError as error:
            raise Fatal('no default routes found in "/proc/net/route" or "/proc/net/ipv6_route"') from error
        return probe.getsockname()[0]


def parse_token(token, user):
    """The CA's hash, if the token has one, and the login."""
    if not token.startswith("K10"):
        return "", (user, token)
    if not (parts := re.fullmatch(r"K10([0-9a-f]{64})?::[^:]*:(.+)", token)):
        raise Fatal("failed to normalize token; must be in format K10<CA-HASH>::<USERNAME>:<PASSWORD> or <PASSWORD>")
    return parts[1], (user, parts[2])


def trust(url, ca_hash):
    """The CA that a server offers, once it has been checked."""
    status, ca = request(f"{url}/cacerts", tls())
    if status != 200:
        raise Fatal(f"failed to get CA certs: {ca}")
    if ca_hash and ca_hash != (found := hashlib.sha256(ca.encode()).hexdigest()):
        raise Fatal(f"token CA hash does not match the Cluster CA certificate hash: {ca_hash} != {found}")
    status, answer = request(f"{url}/cacerts", tls(ca))
    if status != 200:
        raise Fatal(f"CA cert validation failed: {answer}")
    return ca
