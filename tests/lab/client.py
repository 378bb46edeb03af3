"""A client that keeps asking an API, to measure what a disruption costs it."""

from __future__ import annotations

import http.client
import itertools
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field


@dataclass
class Experience:
    # When each answer came, after the time of the start.
    answers: list[float] = field(default_factory=lambda: [time.monotonic()])
    # Requests that failed on every attempt.
    failures: int = 0

    @property
    def longest_gap(self) -> float:
        return max(later - earlier for earlier, later in itertools.pairwise(self.answers))


@contextmanager
def asking(address: str, *, timeout: float, retries: int = 0) -> Iterator[Experience]:
    """Asks for /version over a new connection, twenty times a second. A retry comes one second later."""
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    experience, done = Experience(), threading.Event()

    def is_answered(pause: float) -> bool:
        time.sleep(pause)
        try:
            with closing(http.client.HTTPSConnection(address, 6443, timeout=timeout, context=context)) as connection:
                connection.request("GET", "/version")
                return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False

    def keep_asking() -> None:
        while not done.is_set():
            if any(map(is_answered, [0.05, *[1] * retries])):
                experience.answers.append(time.monotonic())
            else:
                experience.failures += 1

    thread = threading.Thread(target=keep_asking)
    thread.start()
    try:
        yield experience
    finally:
        done.set()
        thread.join()
        # So that an outage which lasts to the end counts.
        experience.answers.append(time.monotonic())
