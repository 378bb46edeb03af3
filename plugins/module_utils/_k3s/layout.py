"""Where k3s keeps its things, and what its configuration files say."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path

from .._host import files
from .config import Config

CONFIG = "/etc/rancher/k3s/config.yaml"
# The token and the address to join. They are never a reason to restart, so converge does not own this file.
MEMBERSHIP = f"{CONFIG}.d/40-slipway-membership.yaml"
SETTINGS = f"{CONFIG}.d/50-slipway.yaml"
# There only while a first start is under way.
FIRST_START = f"{CONFIG}.d/60-slipway-first-start.yaml"
# What an adopted host had, and the inventory lacks. It is for us: k3s gets these settings with all the others.
INHERITED = "/etc/rancher/k3s/slipway-inherited.json"
INHERITED_FORMAT = 1
NODE_PASSWORD = "/etc/rancher/node/password"
# In the data directory.
PASSWORDS = "server/cred/passwd"
SQLITE = "server/db/state.db"

SERVICE = "k3s"
UNITS = {"server": "k3s.service", "agent": "k3s-agent.service"}
FIRST_START_UNIT = "k3s-init.service"
RESET_UNIT = "k3s-reset.service"


def _scalar(text: str) -> object:
    text = text.strip()
    with suppress(ValueError):
        return json.JSONDecoder().raw_decode(text)[0] if text.startswith('"') else json.loads(text)
    if text.startswith("["):
        return [_scalar(item) for item in text.strip("[]").split(",")]
    return re.sub(r"\s+#.*", "", text).strip("'")


def parse(text: str) -> Config:
    """k3s's files are flat, and nodes have no YAML library. Exact for our own files, and good for plain ones."""
    config: Config = {}
    key = ""
    for line in text.split("\n"):
        if entry := re.match(r"""["']?([\w+-]+)["']?:(?:\s+([^#\s].*))?""", line):
            key = entry[1]
            config[key] = _scalar(entry[2]) if entry[2] else []
        elif (item := re.match(r"\s*- (.+)", line)) and isinstance(config.get(key), list):
            config[key].append(_scalar(item[1]))
    return config


def read(path: str | Path) -> Config:
    return parse(files.read_text(path) or "")


def read_all() -> Config:
    """Ours and anyone else's, in k3s's order."""
    drop_ins = sorted(path for path in Path(f"{CONFIG}.d").glob("*") if path.suffix.lower() in (".yaml", ".yml"))
    return {key: value for path in (Path(CONFIG), *drop_ins) if path.is_file() for key, value in read(path).items()}
