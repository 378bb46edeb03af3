"""Masks secrets by their key, so that old values are hidden as well as new ones."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

MASK = "********"

_SECRET_WORD = (
    r"(?:password|passwd|passphrase|token|secret|credentials?|auth(?:_pass|orization)?"
    r"|(?:secret|access|private|api|certificate)[-_]?key|key-data)"
)
_SECRET_KEY = re.compile(rf"{_SECRET_WORD}$", re.IGNORECASE)
# In k3s's "failed to validate token: ..." the reason follows, not the token.
_ASSIGNMENT = re.compile(rf"""(?<!validate )({_SECRET_WORD}["']?[ \t]*[:=][ \t]*)(?:\["|[^\s{{\[]).*""", re.IGNORECASE)
_NAMED_VALUE = re.compile(rf"""({_SECRET_WORD}["']?,?\s+["']?value["']?:[ \t]*).*""", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/\s:@]*:)\S+(@)")


def redact_text(text: str) -> str:
    """Mask `password: x`, `TOKEN=x` and the like, and the password of any URL."""
    text = _URL_PASSWORD.sub(rf"\1{MASK}\2", text)
    return _ASSIGNMENT.sub(rf"\1{MASK}", _NAMED_VALUE.sub(rf"\1{MASK}", text))


def redact_data(value: Any) -> Any:
    if isinstance(value, Mapping):
        # Argument and environment lists say {name: ..., value: ...}.
        named_secret = _SECRET_KEY.search(str(value.get("name", "")))
        return {
            key: MASK
            if isinstance(item, (str, int, float))
            and not isinstance(item, bool)
            and (_SECRET_KEY.search(str(key)) or (named_secret and key == "value"))
            else redact_data(item)
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [redact_data(item) for item in value]
    return redact_text(value) if isinstance(value, str) else value
