"""A web server over a directory, which notes every request. It is a proxy too, for any host's name."""

from __future__ import annotations

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True)
class Site:
    url: str
    # The client's address, and what it asked for: a path or, of a proxy, a whole URL.
    requests: list[tuple[str, str]]


@contextmanager
def serving(directory: Path, address: str = "127.0.0.1") -> Iterator[Site]:
    requests: list[tuple[str, str]] = []

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path: str) -> str:
            requests.append((self.client_address[0], path))
            return super().translate_path(urlsplit(path).path)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer((address, 0), functools.partial(Handler, directory=str(directory))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield Site(f"http://{address}:{server.server_port}", requests)
        finally:
            server.shutdown()
