"""Packs a bundle in upstream's layout, of the stand-in or of the real programs, where the role downloads it."""

import hashlib
import io
import os
import tarfile
from pathlib import Path

from tests.lab.lab import Lab
from tests.lab.machine import ARCH
from tests.lab.programs import debian_tree

VERSION = "1.34.11"
STAND_IN = """#!/usr/bin/python3
import sys
sys.path.insert(0, "/opt/lab/standins")
from crio.program import main
main({name!r}, {version!r})
"""
# crun grants each container devices that a lab node does not have itself. With no device rules, it inherits the node's.
CRUN = """#!/usr/bin/python3 -S
import json, os, sys
if "--bundle" in sys.argv:
    path = sys.argv[sys.argv.index("--bundle") + 1] + "/config.json"
    with open(path) as stream:
        spec = json.load(stream)
    spec["linux"]["resources"].pop("devices", None)
    with open(path, "w") as stream:
        json.dump(spec, stream)
os.execv("/usr/bin/crun", sys.argv)
"""
UNIT = """[Service]
Type=notify
ExecStart=/usr/local/bin/crio $CRIO_CONFIG_OPTIONS
TasksMax=infinity
Restart=on-failure
RestartSec=10

[Install]
WantedBy=multi-user.target
"""


def pack(directory):
    real = os.environ.get("SLIPWAY_CRIO_PROGRAMS")
    debian = debian_tree("conmon", "crun", "runc")
    members = {"contrib/crio.service": UNIT.encode(), "bin/conmonrs": b"#!/bin/false\n"}
    for name in ("crio", "crictl", "pinns"):
        stand_in = STAND_IN.format(name=name, version=VERSION).encode()
        members[f"bin/{name}"] = Path(real, name).read_bytes() if real else stand_in
    members["bin/crun"] = CRUN.encode()
    for name in ("conmon", "runc"):
        members[f"bin/{name}"] = (debian / "usr/bin" / name).read_bytes()
    bundle = directory / f"cri-o.{ARCH}.v{VERSION}.tar.gz"
    with tarfile.open(bundle, "w:gz", compresslevel=1) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(f"cri-o/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    Path(f"{bundle}.sha256sum").write_text(f"{hashlib.sha256(bundle.read_bytes()).hexdigest()}  {bundle.name}\n")


if __name__ == "__main__":
    pack(Lab().share)
