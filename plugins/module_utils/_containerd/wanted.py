"""containerd's files. Pure."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._host.formats import deep_merge, to_environment_file, to_toml
from .._host.systemd import UNIT_DIR
from .._host.wanted import HEADER, File, Program, Service

CONTAINERD = "/usr/local/bin/containerd"
CTR = "/usr/local/bin/ctr"
RUNC = "/usr/local/sbin/runc"
UNIT = "containerd.service"
CONFIG = "/etc/containerd/slipway.toml"
_ENVIRONMENT = "/etc/containerd/slipway.env"

_UNIT_FILE = f"""{HEADER}[Unit]
Description=containerd, the container runtime
After=network.target local-fs.target

[Service]
Type=notify
EnvironmentFile={_ENVIRONMENT}
ExecStart={CONTAINERD} --config {CONFIG}
Restart=always
RestartSec=2
# Containers outlive a restart of the daemon.
KillMode=process
Delegate=yes
OOMScoreAdjust=-999
TasksMax=infinity
LimitNPROC=infinity
LimitCORE=infinity
LimitNOFILE=1048576

[Install]
WantedBy=multi-user.target
"""


def releases(params: Mapping[str, Any]) -> dict[str, str]:
    versions = {"containerd": params["version"], "runc": params["runc_version"]}
    return {name: f"{name}-{version}-{params['architecture']}" for name, version in versions.items()}


def _config(params: Mapping[str, Any]) -> dict[str, Any]:
    """Version 2, which containerd 1.7 and 2 both read."""
    runc = {"runtime_type": "io.containerd.runc.v2", "options": {"SystemdCgroup": True, "BinaryName": RUNC}}
    cri = {
        "sandbox_image": params["pause_image"],
        "containerd": {"runtimes": {"runc": runc}},
        "cni": {"bin_dir": "/opt/cni/bin"},
        "registry": {"config_path": "/etc/containerd/certs.d"},
    }
    config = deep_merge({"version": 2, "plugins": {"io.containerd.grpc.v1.cri": cri}}, params["config"], {"version": 2})
    registry = config["plugins"]["io.containerd.grpc.v1.cri"]["registry"]
    if "mirrors" in registry:
        # containerd refuses to have both.
        del registry["config_path"]
    return config


def service(params: Mapping[str, Any]) -> Service:
    release = releases(params)
    return Service(
        "containerd",
        (
            Program(CONTAINERD, release["containerd"], "bin/containerd"),
            Program(f"{CONTAINERD}-shim-runc-v2", release["containerd"], "bin/containerd-shim-runc-v2"),
            Program(CTR, release["containerd"], "bin/ctr", restarts=False),
            Program(RUNC, release["runc"], "runc", restarts=False),
            File(CONFIG, HEADER + to_toml(_config(params)), 0o600),
            File(_ENVIRONMENT, HEADER + to_environment_file(params["environment"]), 0o600),
            File(f"{UNIT_DIR}/{UNIT}", _UNIT_FILE),
        ),
        UNIT,
    )
