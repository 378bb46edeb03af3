"""Fetches one file, on the controller or on a node."""

from __future__ import annotations

import http.client
import ipaddress
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from . import staging, state
from .errors import SlipwayError
from .job import Job
from .redact import redact_text

# The largest artifacts, OpenShift's installer and k3s's images, have less than 1 GiB.
MAX_BYTES = 2 << 30


def _is_in_direct_range(url: str) -> bool:
    """Python reads only the names in no_proxy."""
    for entry in os.environ.get("no_proxy", "").split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(urlsplit(url).hostname or "") in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


def _copy(response: Any, stream: BinaryIO, limit: int) -> bool:
    """Says whether all of it is within the limit. A server may announce no length, or compress what it sends."""
    announced = response.headers.get("Content-Length") or ""
    if announced.isdecimal() and int(announced) > limit:
        return False
    while stream.tell() <= limit and (block := response.read(1 << 20)):
        stream.write(block)
    return stream.tell() <= limit


def copy_url(url: str, path: Path, machine: str, limit: int = MAX_BYTES) -> None:
    """Downloads through the proxy that the environment names, and gives up after a minute of silence."""
    # It takes long to import, and most runs download nothing.
    from ansible.module_utils.urls import open_url

    try:
        use_proxy = not _is_in_direct_range(url)
        with open_url(url, timeout=60, use_proxy=use_proxy) as response, path.open("wb") as stream:
            fits = _copy(response, stream, limit)
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise SlipwayError(
            redact_text(f"Cannot download {url} to {machine}: {error}."),
            remedy=f"Check the version and the download address, and {machine}'s own https_proxy.",
        ) from error
    if not fits:
        raise SlipwayError(
            redact_text(f"{url} is larger than the limit of {limit >> 20} MiB. It was not kept."),
            remedy="Check the download address.",
        )


def download_and_stage(job: Job, *, release: str, url: str, sha256: str, member: str | None) -> None:
    # Not in /tmp, which may be small. What a run that was cut off left here is overwritten.
    source = staging.directory_of(f".{release}.download")
    if job.check_mode or staging.is_intact(release):
        staging.stage(job, release=release, source=str(source), sha256=sha256, member=member)
        return
    state.prepare()
    source.parent.mkdir(exist_ok=True)
    try:
        copy_url(url, source, "the host")
        staging.stage(job, release=release, source=str(source), sha256=sha256, member=member)
    finally:
        source.unlink(missing_ok=True)
