"""A version of a program, as an inventory gives it or a host reports it."""

from __future__ import annotations

import re
from typing import NamedTuple

from ._problems import Problems


class Version(NamedTuple):
    major: int
    minor: int
    patch: int
    suffix: str = ""

    @classmethod
    def parse(cls, text: str) -> Version | None:
        found = re.fullmatch(r"v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})([-+][\w.+-]+)?", text.strip().lower(), re.ASCII)
        return cls(int(found[1]), int(found[2]), int(found[3]), found[4] or "") if found else None

    def __str__(self) -> str:
        return f"v{self.major}.{self.minor}.{self.patch}{self.suffix}"


def parse_version(variable: str, text: str | None, problems: Problems, *hosts: str) -> Version | None:
    version = Version.parse(text) if text else None
    if text and not version:
        problems.error(f"{variable} {text!r} is not a whole version. Give all three numbers, as in 1.2.3.", *hosts)
    return version
