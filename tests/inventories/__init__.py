"""Inventories in the shapes that other tools' users have, each with the right result in its expect.json."""

import json
from pathlib import Path

DIRECTORY = Path(__file__).parent


def outcome_and_expected(directory, report):
    """The report in the terms of expect.json, and that file. Settings that still need facts are left out of both."""
    expected = json.loads((directory / "expect.json").read_text())
    hosts = report["hosts"]
    outcome = {
        "ok": not report["errors"],
        "distribution": report["distribution"],
        "api_url": report["api_url"],
        "servers": [name for name in hosts if hosts[name]["role"] == "server"],
        "agents": sorted(name for name in hosts if hosts[name]["role"] == "agent"),
        "pool_entries": [entry for entries in report["pools"].values() for entry in entries],
    }
    settings = expected.pop("server_config_contains", {})
    if not any("k3s_server_config" in line for line in report["unchecked"]):
        outcome["settings"] = [{key: hosts[name]["config"].get(key) for key in settings} for name in outcome["servers"]]
        expected["settings"] = [settings] * len(expected["servers"])
    del expected["why"]
    return outcome, expected
