"""A release's values, as a diff or an error may show them. Pure."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from .._host.redact import MASK, redact_text

_Path = tuple[str, ...]

# Wider than elsewhere, and for everything below such a key: each chart names its secrets in its own way.
_SECRET_KEY = re.compile(r"pass(word|wd|phrase)|token|secret|credential|auth$|pass$|keys?$|dsn$", re.IGNORECASE)
_SHORTEST_SECRET = 4


def leaves(value: Any, path: _Path = ()) -> dict[_Path, Any]:
    if not (isinstance(value, (Mapping, list)) and value):
        return {path: value} if path else {}
    pairs = value.items() if isinstance(value, Mapping) else ((f"[{place}]", item) for place, item in enumerate(value))
    return {below: leaf for key, item in pairs for below, leaf in leaves(item, (*path, str(key))).items()}


def _same(one: Any, other: Any) -> bool:
    """Helm keeps every number as a float, and Python takes true for 1."""
    numbers = all(type(each) in (int, float) for each in (one, other))
    return bool(float(one) == float(other) if numbers else type(one) is type(other) and one == other)


def differ(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    before, after = leaves(old), leaves(new)
    return before.keys() != after.keys() or not all(_same(leaf, after[path]) for path, leaf in before.items())


def dropped(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    """The keys of `old` on which `new` says nothing."""
    for key, item in old.items():
        if key not in new:
            yield key
        elif isinstance(item, Mapping) and isinstance(new[key], Mapping):
            yield from (f"{key}.{below}" for below in dropped(item, new[key]))


def _is_secret(path: _Path, among: Mapping[_Path, Any]) -> bool:
    # Environment lists say {name: ..., value: ...}.
    keys = [*path, str(among.get((*path[:-1], "name"), "")) if path[-1] == "value" else ""]
    return not isinstance(among[path], bool) and (
        any(map(_SECRET_KEY.search, keys)) or "PRIVATE KEY" in str(among[path])
    )


def _open_paths(values: Mapping[str, Any], secret: Mapping[str, Any]) -> set[_Path]:
    every = leaves(values)
    return {path for path in every.keys() - leaves(secret).keys() if not _is_secret(path, every)}


def shown(old: Mapping[str, Any], new: Mapping[str, Any], secret: Mapping[str, Any]) -> tuple[str, str]:
    """Before and after. A value that is dropped is masked too, since it may have been among the `secret` ones."""
    before, after = leaves(old), leaves(new)
    is_open = _open_paths(new, secret)

    def lines(side: Mapping[_Path, Any]) -> Iterator[str]:
        for path, leaf in sorted(side.items()):
            if path in is_open and not _is_secret(path, side):
                text = json.dumps(redact_text(leaf) if isinstance(leaf, str) else leaf, ensure_ascii=False)
            else:
                text = MASK if path in before and _same(leaf, before[path]) else f"{MASK} (new)"
            yield f"{'.'.join(path).replace('.[', '[')}: {text}\n"

    return "".join(lines(before)), "".join(lines(after))


def scrubbed(text: str, values: Mapping[str, Any], secret: Mapping[str, Any]) -> str:
    """Helm's errors quote what was rendered."""
    is_open = _open_paths(values, secret)
    hidden = [str(leaf) for path, leaf in leaves(values).items() if path not in is_open and type(leaf) in (str, int)]
    for word in sorted((word for word in hidden if len(word) >= _SHORTEST_SECRET), key=len, reverse=True):
        for spelling in (base64.b64encode(word.encode()).decode(), json.dumps(word)[1:-1], word):
            text = text.replace(spelling, MASK)
    return text
