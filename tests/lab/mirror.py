"""A download mirror in the makers' own layouts and checksum formats, filled with the registries' programs."""

from __future__ import annotations

import hashlib
import shutil
import tarfile
from pathlib import Path

from .machine import ARCH, cached
from .programs import KUBERNETES, PREVIOUS_KUBERNETES, debian_tree, debian_version, program


def mirror() -> Path:
    debian = debian_tree()
    kubernetes = {version: program("kubeadm", version).parent for version in (KUBERNETES, PREVIOUS_KUBERNETES)}

    def build(root: Path) -> None:
        for version, programs in kubernetes.items():
            for name in ("kubeadm", "kubelet", "kubectl"):
                path = _place(root, f"kubernetes/{version}/bin/linux/{ARCH}/{name}")
                shutil.copy(programs / name, path)
                path.with_name(f"{name}.sha256").write_text(_sha256(path))

        version = debian_version("containerd")
        path = _place(root, f"containerd/v{version}/containerd-{version}-linux-{ARCH}.tar.gz")
        names = ("containerd", "containerd-shim-runc-v2", "ctr")
        _pack(path, {f"bin/{name}": debian / "usr/bin" / name for name in names})
        _list_checksum(path, f"{path.name}.sha256sum")

        path = _place(root, f"runc/v{debian_version('runc')}/runc.{ARCH}")
        shutil.copy(debian / "usr/sbin/runc", path)
        _list_checksum(path, "runc.sha256sum")

        version = debian_version("containernetworking-plugins")
        path = _place(root, f"cni-plugins/v{version}/cni-plugins-linux-{ARCH}-v{version}.tgz")
        _pack(path, {".": debian / "usr/lib/cni"})
        _list_checksum(path, f"{path.name}.sha256")

    return cached("mirror", (debian, kubernetes, Path(__file__).read_text()), build)


def mirror_variables() -> dict[str, str]:
    """The inventory variables that point the collection at the mirror."""
    url = mirror().as_uri()
    return {
        "kubeadm_download_url": f"{url}/kubernetes",
        "containerd_version": debian_version("containerd"),
        "containerd_download_url": f"{url}/containerd",
        "containerd_runc_version": debian_version("runc"),
        "containerd_runc_download_url": f"{url}/runc",
        "kubeadm_cni_plugins_version": debian_version("containernetworking-plugins"),
        "kubeadm_cni_plugins_download_url": f"{url}/cni-plugins",
    }


def _place(root: Path, relative: str) -> Path:
    (root / relative).parent.mkdir(parents=True, exist_ok=True)
    return root / relative


def _pack(path: Path, members: dict[str, Path]) -> None:
    with tarfile.open(path, "w:gz", compresslevel=1) as archive:
        for name, source in members.items():
            archive.add(source, name)


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _list_checksum(path: Path, listing: str) -> None:
    path.with_name(listing).write_text(f"{_sha256(path)}  {path.name}\n")
