"""Container images assembled from plain programs, under the names that kubeadm asks for."""

from __future__ import annotations

import hashlib
import io
import json
import tarfile
from dataclasses import dataclass
from pathlib import Path

from .machine import ARCH, cached, run
from .programs import KUBERNETES, PREVIOUS_KUBERNETES, conda_prefix, debian_tree, program

WEB_IMAGE = "localhost/slipway/web:1"
_CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")

# Debian's etcd is 3.5, and kubeadm 1.34 gives it the flags of 3.6.
_ETCD = """#!/bin/busybox sh
for flag; do
    shift
    case $flag in
        --feature-gates=InitialCorruptCheck=true) flag=--experimental-initial-corrupt-check=true ;;
        --watch-progress-notify-interval=*) flag=--experimental-${flag#--} ;;
    esac
    set -- "$@" "$flag"
done
exec /usr/bin/etcd "$@"
"""
# conda-forge's CoreDNS predates the cache's `disable` option.
_COREDNS = """#!/bin/busybox sh
busybox sed '/^ *disable /d' "$2" >/dev/shm/Corefile
exec /usr/bin/coredns -conf /dev/shm/Corefile
"""
_WEB = """#!/bin/busybox sh
echo "Hello from $(busybox hostname)" >/dev/shm/index.html
exec busybox httpd -f -p 8080 -h /dev/shm
"""

# A file to copy, a script, or a link.
Files = dict[str, "Path | str | _Link"]


@dataclass(frozen=True)
class _Link:
    target: str


@dataclass(frozen=True)
class _Image:
    entrypoint: list[str]
    layers: list[Files]


def image_archives() -> Path:
    """Holds VERSION/node.tar, which every node needs, and VERSION/control-plane.tar."""
    images = {version: _images(version) for version in (KUBERNETES, PREVIOUS_KUBERNETES)}

    def build(root: Path) -> None:
        for version, by_name in images.items():
            (root / version).mkdir()
            tags = image_tags(program("kubeadm", version), version) | {"web": WEB_IMAGE}
            for archive, names in split_by_archive(list(tags)).items():
                _write_archive(root / version / archive, {tags[name]: by_name[name] for name in names})

    return cached("images", (images, Path(__file__).read_text()), build)


def image_tags(kubeadm: Path, version: str) -> dict[str, str]:
    listing = run("unshare", "--net", kubeadm, "config", "images", "list", f"--kubernetes-version={version}").stdout
    return {tag.rpartition("/")[2].partition(":")[0]: tag for tag in listing.split()}


def split_by_archive(names: list[str]) -> dict[str, list[str]]:
    return {
        "node.tar": [name for name in names if name not in _CONTROL_PLANE],
        "control-plane.tar": [name for name in names if name in _CONTROL_PLANE],
    }


def _images(version: str) -> dict[str, _Image]:
    debian = debian_tree()

    def from_debian(*patterns: str) -> Files:
        return {str(path.relative_to(debian)): path for pattern in patterns for path in sorted(debian.glob(pattern))}

    def kubernetes(name: str) -> Files:
        return {f"usr/local/bin/{name}": program(name, version)}

    libraries = ("ld-linux*", "libc.so*", "libdl.so*", "libm.so*", "libpthread.so*", "libresolv.so*")
    base = from_debian("usr/bin/busybox", "usr/lib*/ld-linux*", *(f"usr/lib/*-gnu/{name}" for name in libraries))
    base |= {name: _Link(f"usr/{name}") for name in ("bin", "lib", "lib64")} | {"usr/bin/sh": _Link("busybox")}
    iptables = from_debian(
        "usr/sbin/xtables-nft-multi",
        *(f"usr/lib/*-gnu/{name}*" for name in ("xtables", "libxtables", "libmnl", "libnf", "libnetfilter")),
    )
    for family in ("iptables", "ip6tables"):
        iptables |= {f"usr/sbin/{family}{verb}": _Link("xtables-nft-multi") for verb in ("", "-save", "-restore")}
    coredns = conda_prefix("coredns", "1.8.4") / "bin/coredns"
    return {
        **{name: _Image([name], [base, kubernetes(name)]) for name in _CONTROL_PLANE[1:]},
        "kube-proxy": _Image(["kube-proxy"], [base, iptables | kubernetes("kube-proxy")]),
        "etcd": _Image([], [base, from_debian("usr/bin/etcd*") | {"usr/local/bin/etcd": _ETCD}]),
        "coredns": _Image(["/coredns"], [base, {"usr/bin/coredns": coredns, "coredns": _COREDNS}]),
        "pause": _Image(["/pause", "-P"], [{"pause": debian / "usr/bin/catatonit"}]),
        "web": _Image(["/web"], [base, {"web": _WEB}]),
    }


def _write_archive(path: Path, images: dict[str, _Image]) -> None:
    """The format of `docker save`, uncompressed: importing is then little more than a copy."""
    with tarfile.open(path, "w") as archive:

        def store(content: bytes, suffix: str) -> str:
            digest = hashlib.sha256(content).hexdigest()
            if digest + suffix not in archive.getnames():
                _add(archive, digest + suffix, content)
            return digest

        manifest = []
        for tag, image in images.items():
            layers = [store(_layer(files), ".tar") for files in image.layers]
            config = {
                "architecture": ARCH,
                "os": "linux",
                "config": {"Entrypoint": image.entrypoint, "Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin"]},
                "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in layers]},
            }
            manifest.append(
                {
                    "Config": store(json.dumps(config).encode(), ".json") + ".json",
                    "RepoTags": [tag],
                    "Layers": [f"{digest}.tar" for digest in layers],
                }
            )
        _add(archive, "manifest.json", json.dumps(manifest).encode())


def _layer(files: Files) -> bytes:
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as layer:
        for name, source in files.items():
            if isinstance(source, Path):
                layer.add(source, name)
            elif isinstance(source, str):
                _add(layer, name, source.encode())
            else:
                link = tarfile.TarInfo(name)
                link.type, link.linkname = tarfile.SYMTYPE, source.target
                layer.addfile(link)
    return stream.getvalue()


def _add(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), 0o755
    archive.addfile(member, io.BytesIO(content))
