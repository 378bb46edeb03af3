"""What can be told from a snapshot of k3s's etcd without running it. The controller uses this too."""

from __future__ import annotations

import hashlib
import mmap
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from .._host import files
from .._host.errors import SlipwayError
from .._snapshot import archive

_BOLT_MAGIC = b"\xed\xda\x0c\xed"
_VARINT = rb"[\x80-\xff]{0,9}[\x00-\x7f]"
# In protobuf: etcd's record of a key, with the revisions of its creation and its last change.
_BOOTSTRAP_KEY = rb"\x0a\x17/bootstrap/([0-9a-f]{12})\x10" + _VARINT + rb"\x18(" + _VARINT + rb")"
# Likewise: the one entry of a ConfigMap kube-root-ca.crt, which holds the cluster's CA.
_ROOT_CA = rb"(?s)kube-root-ca\.crt.{0,1000}?\x06ca\.crt\x12(" + _VARINT + rb")(?=-----BEGIN)"


def _number(varint: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(varint))


def _matches(path: Path, pattern: bytes) -> Iterator[re.Match[bytes]]:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        yield from re.finditer(pattern, content)


def is_locked_with(path: Path, password: str) -> bool:
    """k3s stores the cluster's keys under a hash of the token that encrypts them. Earlier ones may linger."""
    hashes = [(_number(found[2]), found[1]) for found in _matches(path, _BOOTSTRAP_KEY)]
    return bool(hashes) and hashlib.sha256(password.encode()).hexdigest().startswith(max(hashes)[1].decode())


def identities(path: Path) -> set[str]:
    """The SHA-256 of each CA that the cluster has published."""
    published = (found.string[found.end() : found.end() + _number(found[1])] for found in _matches(path, _ROOT_CA))
    return {hashlib.sha256(authority).hexdigest() for authority in published}


def unwrapped(path: Path, scratch: Path) -> Path | None:
    """The verified database of a snapshot that k3s wrote, compressed or not. None if the file is something else."""
    with path.open("rb") as stream:
        head = stream.read(20)
    if head.startswith(b"PK"):
        database = scratch / archive.DATABASE
        try:
            with (
                zipfile.ZipFile(path) as packed,
                packed.open(packed.namelist()[0]) as source,
                files.replacing(database, mode=0o600) as sink,
            ):
                shutil.copyfileobj(source, sink)
        except (zipfile.BadZipFile, zlib.error, EOFError, IndexError) as error:
            raise SlipwayError(f"{path.name} is truncated or damaged. Copy it again, or use another.") from error
    elif head.endswith(_BOLT_MAGIC):
        database = path
    else:
        return None
    archive.verify_database(database)
    return database
