"""Part of a node's sitecustomize: keeps what Python compiles from zip files, as Ansible's modules are.

Python compiles each such file twice at every import, which is half of a module's cost, and all nodes share this
machine's cores. The bench, whose nodes have a timeline, measures modules as real hosts run them.
"""

import _imp
import marshal
import os
import zipimport
from collections.abc import Callable
from types import CodeType

_KEPT = "/run/lab/bytecode"
_compile_source: Callable[[str, bytes], CodeType] = zipimport._compile_source  # type: ignore[attr-defined]


def _compile_once(filename: str, source: bytes) -> CodeType:
    if "/ansible" in filename and os.path.exists("/opt/lab/timeline"):
        return _compile_source(filename, source)
    path = f"{_KEPT}/{_imp.source_hash(0, source).hex()}"
    try:
        with open(path, "rb") as kept:
            code: CodeType = marshal.loads(kept.read())
        _imp._fix_co_filename(code, filename)  # type: ignore[attr-defined]
    except OSError:
        code = _compile_source(filename, source)
        if os.access(_KEPT, os.W_OK):
            with open(f"{path}.{os.getpid()}", "wb") as draft:
                marshal.dump(code, draft)
            os.replace(draft.name, path)
    return code


zipimport._compile_source = _compile_once  # type: ignore[attr-defined]
