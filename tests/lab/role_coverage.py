"""Every role is converged by a scenario, outside site.yml.

A unit test sees that some scenario's playbook lists each role. While the scenarios run, Ansible itself notes which
roles it has converged, so a playbook that no test runs, or that only fails, counts for nothing.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import yaml

from .machine import LabError


def roles_listed_in(scenarios: Iterable[Path]) -> set[str]:
    documents = (yaml.safe_load(path.read_text()) for scenario in scenarios for path in scenario.glob("*.yml"))
    plays = (play for document in documents if isinstance(document, list) for play in document)
    return {role if isinstance(role, str) else role["role"] for play in plays for role in play.get("roles", [])}


@contextmanager
def converging(roles: set[str]) -> Iterator[None]:
    """Fails unless the playbooks that run meanwhile converge each of these."""
    with tempfile.NamedTemporaryFile("r") as notes:
        callbacks = str(Path(__file__).with_name("callbacks"))
        with mock.patch.dict(os.environ, ANSIBLE_CALLBACK_PLUGINS=callbacks, SLIPWAY_CONVERGED_ROLES=notes.name):
            yield
        if missing := roles - set(notes.read().split()):
            raise LabError(f"no scenario converged these roles: {', '.join(sorted(missing))}")
