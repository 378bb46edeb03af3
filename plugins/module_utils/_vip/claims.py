"""The addresses that a server has been set up to hold. They tell our own answer at an address from a stranger's."""

from __future__ import annotations

import ipaddress
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .._host.errors import SlipwayError
from .._host.files import read_text
from .._host.wanted import File

# The name of each provider's service.
SERVICES = {"keepalived": "keepalived", "kube_vip": "kube-vip"}
DIRECTORY = "/etc/slipway"

# `address` and `interface`, and what else the provider needs to go on holding the address.
Claim = dict[str, Any]

_FORMAT = 1
_INTERFACE = re.compile(r"\w[\w.-]{0,14}", re.ASCII)


def is_interface_name(text: str) -> bool:
    return bool(_INTERFACE.fullmatch(text))


def checked(claim: Mapping[str, Any]) -> Claim:
    try:
        address = ipaddress.ip_address(claim["address"].strip())
    except ValueError as error:
        raise SlipwayError(f"'{claim['address']}' is not an IPv4 or IPv6 address.") from error
    if "%" in str(address) or not is_interface_name(claim["interface"]):
        raise SlipwayError(f"'{address}' on '{claim['interface']}' is not an address on an interface.")
    return {**claim, "address": str(address)}


def with_prefix(address: str) -> str:
    return str(ipaddress.ip_network(address))


def record(provider: str, claims: Iterable[Claim]) -> File:
    content = json.dumps({"format": _FORMAT, "claims": list(claims)}, indent=1, sort_keys=True)
    return File(_path(provider), f"{content}\n", restarts=False)


def recorded(provider: str) -> list[Claim]:
    text = read_text(_path(provider))
    try:
        return list(json.loads(text)["claims"]) if text else []
    except (ValueError, KeyError) as error:
        raise SlipwayError(f"{_path(provider)} is damaged.", remedy="Restore it from another server.") from error


def _path(provider: str) -> str:
    return f"{DIRECTORY}/{SERVICES[provider]}.json"
