"""Lays the stand-in out as k3s's makers lay out a release."""

import hashlib
import os
import shutil
import subprocess
import tempfile
import zipapp
from pathlib import Path

import yaml

from tests.lab.machine import ARCH

OLDER_VERSION = "v1.33.7+k3s3"
VERSION = "v1.34.3+k3s1"
NEXT_VERSION = "v1.34.3+k3s2"
PROGRAM = "k3s" if ARCH == "amd64" else f"k3s-{ARCH}"


def real_program():
    """The real k3s, if the tests were given one."""
    return Path(os.environ["SLIPWAY_TEST_K3S"]) if os.environ.get("SLIPWAY_TEST_K3S") else None


def version_of(program):
    return subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout.split()[2]


def build(target, version=VERSION):
    """One executable file. It carries PyYAML, which the nodes lack on purpose."""
    with tempfile.TemporaryDirectory() as scratch:
        unwanted = shutil.ignore_patterns("__pycache__", "*.so", "release.py")
        shutil.copytree(Path(__file__).parent, Path(scratch, "k3s"), ignore=unwanted)
        shutil.copytree(Path(yaml.__file__).parent, Path(scratch, "yaml"), ignore=unwanted)
        Path(scratch, "__main__.py").write_text(f"from k3s.start import start\nstart({version!r})\n")
        zipapp.create_archive(scratch, target, interpreter="/usr/bin/python3")
    return target


def publish(root, version=VERSION, program=None):
    """`root` can then serve as k3s_download_url. `program` takes the stand-in's place."""
    directory = Path(root, version)
    directory.mkdir(parents=True, exist_ok=True)
    if program:
        shutil.copy(program, directory / PROGRAM)
    else:
        build(directory / PROGRAM, version)
    images = directory / f"k3s-airgap-images-{ARCH}.tar.zst"
    images.write_text(f"stands in for the images of {version}\n")
    (directory / "k3s-images.txt").write_text("docker.io/rancher/mirrored-pause:3.6\n")
    lines = (
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in (images, directory / PROGRAM)
    )
    (directory / f"sha256sum-{ARCH}.txt").write_text("".join(lines))
