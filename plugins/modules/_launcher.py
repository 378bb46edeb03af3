#!/usr/bin/python
# A module of the kind that Ansible calls JSONARGS: it is sent as it is, with its arguments in place of the marker.

DOCUMENTATION = r"""
module: _launcher
short_description: Run another of the collection's modules without AnsiballZ
extends_documentation_fragment: slipway.k8s._step
"""

import os
import sys

# As with AnsiballZ. After sudo, root may be in a home on NFS that it cannot read, and programs fail there.
try:
    os.scandir(os.getcwd()).close()
except OSError:
    os.chdir("/")

# Root must import nothing from the working directory, or from this file's. Python has imported these two already.
sys.path[:] = [each for each in sys.path if each not in ("", ".", os.path.dirname(os.path.realpath(__file__)))]

import binascii
import gc
import json
import marshal
import syslog
import zlib
from contextlib import suppress
from importlib.util import source_hash
from types import CodeType

ARGUMENTS = r"""<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>"""
# Only root can write below /run, and a reboot empties it.
BYTECODE = "/run/slipway/bytecode"
# A host that has none of our files gets no bytecode either, so a look at it leaves no trace.
SIGNS_OF_OURS = ("/var/lib/slipway/owned", "/var/lib/slipway/staged")


def _compiled(source: str, name: str, mode: str) -> CodeType:
    """As for a .pyc file that is checked by hash, the hash also depends on Python's version."""
    path = f"{BYTECODE}/{source_hash(f'{sys.flags.optimize} {name} {source}'.encode()).hex()}"
    with suppress(OSError, EOFError, ValueError), open(path, "rb") as kept:
        loaded: CodeType = marshal.loads(kept.read())
        return loaded
    code: CodeType = compile(source, name, mode)
    if any(map(os.path.isdir, SIGNS_OF_OURS)):
        with suppress(OSError):
            # Each by itself, or the outer one would be as open as the umask lets it.
            os.makedirs(os.path.dirname(BYTECODE), 0o755, exist_ok=True)
            os.makedirs(BYTECODE, 0o700, exist_ok=True)
            with open(f"{path}.{os.getpid()}", "wb") as draft:
                marshal.dump(code, draft)
            os.replace(draft.name, path)
    return code


def _unpacked(text: str) -> bytes:
    return zlib.decompress(binascii.a2b_base64(text))


if __name__ == "__main__":
    given = json.loads(ARGUMENTS)
    CALL = {**given, **json.loads(_unpacked(given["call"]))}
    if not (given.get("_ansible_no_syslog") or given.get("_ansible_no_log")):
        syslog.openlog(f"ansible-slipway.k8s.{CALL['module']}", 0, syslog.LOG_USER)
        syslog.syslog(syslog.LOG_INFO, "Invoked")
    # Importing makes many objects and hardly any garbage.
    gc.set_threshold(100_000)
    exec(_unpacked(given["script"]), {"compile": _compiled})
