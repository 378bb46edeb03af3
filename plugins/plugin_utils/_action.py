"""What all our action plugins have in common."""

from __future__ import annotations

import abc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._host.errors import SlipwayError
from ..module_utils._host.redact import redact_text

Result = dict[str, Any]


class Action(ActionBase):
    @abc.abstractmethod
    def perform(self, task_vars: dict[str, Any]) -> Result: ...

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        try:
            return {"changed": False, **self.perform(task_vars or {})}
        except (SlipwayError, OSError) as error:
            return {"failed": True, "msg": redact_text(str(error))}
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    @contextmanager
    def discreetly(self) -> Iterator[None]:
        """Keeps a module's raw output out of -vvv. Unlike `no_log`, a failure can still be read."""
        context = self._connection._play_context
        before, context.no_log = context.no_log, True
        try:
            yield
        finally:
            context.no_log = before


class ControllerAction(Action):
    """Contacts no host."""

    _requires_connection = False


@contextmanager
def reaching_host() -> Iterator[None]:
    """A lost host is a failure like any other, which the playbook can rescue and report."""
    try:
        yield
    except AnsibleConnectionFailure as error:
        raise SlipwayError(f"It is unreachable: {str(error).strip().splitlines()[-1]}") from error


def say(text: str) -> None:
    Display().display(text)


def warn(*messages: str) -> None:
    for message in messages:
        Display().warning(message)
