"""A directory laid out as OpenShift's download mirror. Its oc is kubectl, and its installer is the stand-in."""

import hashlib
import io
import platform
import shlex
import sys
import tarfile
from pathlib import Path

from tests.lab.programs import program


def publish(root, version, kubeconfig):
    """Returns the mirror's address."""
    folder = root / "x86_64/clients/ocp" / version
    folder.mkdir(parents=True, exist_ok=True)
    flavour = "linux" if platform.machine() == "x86_64" else "linux-arm64"
    programs = {
        ("openshift-install", "openshift-install"): [
            sys.executable,
            Path(__file__).with_name("installer.py"),
            version,
            kubeconfig,
        ],
        ("openshift-client", "oc"): [program("kubectl")],
    }
    sums = []
    for (archive_name, name), command in programs.items():
        script = f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n'.encode()
        path = folder / f"{archive_name}-{flavour}-{version}.tar.gz"
        with tarfile.open(path, "w:gz") as archive:
            member = tarfile.TarInfo(name)
            member.size = len(script)
            archive.addfile(member, io.BytesIO(script))
        sums.append(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n")
    (folder / "sha256sum.txt").write_text("".join(sums))
    return root.as_uri()
