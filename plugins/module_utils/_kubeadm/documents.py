"""Reads and edits YAML as data. A node has no parser but kubectl's, which needs no API for this."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from .._host.commands import run
from . import layout


def patched(document: str, operations: Sequence[dict[str, Any]], output: str = "yaml") -> str:
    options = ["--local", "--filename=-", "--type=json", f"--patch={json.dumps(operations)}", f"--output={output}"]
    return run([*layout.ANY_KUBECTL, "patch", *options], stdin=document).stdout


def parsed(document: str) -> dict[str, Any]:
    return dict(json.loads(patched(document, [], "json")))
