"""The files that other tools leave on a k3s host, by path. `flags` and `config` are what their user gave them."""

import shlex

UNITS = "/etc/systemd/system"
CONFIG = "/etc/rancher/k3s/config.yaml"
PROGRAM = "/usr/local/bin/k3s"
TOKEN_FILE = "/etc/rancher/cluster-token"

_CLOUD_CHECK = "ExecStartPre=/bin/sh -xc '! /usr/bin/systemctl is-enabled --quiet nm-cloud-setup.service'"


def _unit(*lines, kind="notify"):
    limits = ("LimitNOFILE=1048576", "LimitNPROC=infinity", "LimitCORE=infinity", "TasksMax=infinity")
    lifetime = ("KillMode=process", "Delegate=yes", "TimeoutStartSec=0", "Restart=always", "RestartSec=5s")
    modules = (f"ExecStartPre=-/sbin/modprobe {name}" for name in ("br_netfilter", "overlay"))
    head = (
        "[Unit]\nDescription=k3s, by another tool\nAfter=network-online.target\n[Install]\nWantedBy=multi-user.target"
    )
    return "\n".join([head, "[Service]", f"Type={kind}", "# A comment.", *limits, *lifetime, *modules, *lines, ""])


def install_script(role, flags="", variables=None, *, name=None):
    """Each word is quoted on a line of its own, and the last line is continued too."""
    unit = f"{UNITS}/{name or ('k3s' if role == 'server' else 'k3s-agent')}.service"
    quoted = (word.replace("'", r"'\''") for word in shlex.split(flags))
    command = f"ExecStart={PROGRAM} \\\n    {role} \\\n" + "".join(f"\t'{word}' \\\n" for word in quoted)
    sources = (f"EnvironmentFile=-{path}" for path in ("/etc/default/%N", "/etc/sysconfig/%N", f"{unit}.env"))
    return {
        unit: _unit(*sources, _CLOUD_CHECK, command, kind="notify" if role == "server" else "exec"),
        f"{unit}.env": "".join(f"{key}='{value}'\n" for key, value in (variables or {}).items()),
    }


def k3s_io(role, flags="", config="", *, token, server=None):
    """k3s-io/k3s-ansible runs the install script. A server's token is in config.yaml, an agent's in a variable."""
    if role == "server":
        entry = f"server: {server}" if server else "cluster-init: true"
        return {**install_script(role, flags), CONFIG: f"{entry}\n{config}token: {token}\n"}
    files = install_script(role, f"--server {server} {flags}")
    return {**files, f"{UNITS}/k3s-agent.service.env": f"K3S_TOKEN={token}\n", **({CONFIG: config} if config else {})}


def timothystewart6(role, flags="", proxy=None, *, token, server=None):
    """A server's unit has neither token nor address: only a transient unit had them, for the first start."""
    unit = f"{UNITS}/{'k3s' if role == 'server' else 'k3s-node'}.service"
    entry = "" if role == "server" else f"\\\n  --server {server} \\\n  --token {token.replace('%', '%%')} \\\n  "
    files = {unit: _unit(f"ExecStart={PROGRAM} {role} {entry}{flags}")}
    if proxy:
        lines = "".join(f"Environment={name}={value}\n" for name, value in proxy.items())
        files[f"{unit}.d/http_proxy.conf"] = f"[Service]\n{lines}"
    return files


def xanmanning(role, config="", variables=None, extra=(), *, token, server=None, config_file=CONFIG):
    """The unit is k3s.service in both roles."""
    entry = f"--server {server} " if server else ""
    command = f"ExecStart={PROGRAM} {role} {entry}--config {config_file} --token-file {TOKEN_FILE} "
    lines = (f'Environment={name}="{value}"' for name, value in (variables or {}).items())
    unit = _unit(*lines, _CLOUD_CHECK, command, *extra, kind="notify" if role == "server" else "exec")
    founding = "" if server else "cluster-init: true\n"
    return {f"{UNITS}/k3s.service": unit, config_file: f"---\n\n{founding}{config}", TOKEN_FILE: f"{token}\n"}
