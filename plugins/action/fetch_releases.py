"""Downloads and verifies, once and on the controller, every release that some host lacks."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..plugin_utils import _run
from ..plugin_utils._action import ControllerAction, Result, say
from ..plugin_utils._downloads import Cache


class ActionModule(ControllerAction):
    _VALID_ARGS: frozenset[str] = frozenset()

    def perform(self, task_vars: dict[str, Any]) -> Result:
        cache: Cache = _run.get("cache")
        wanted = {each.release: each for artifacts in _run.everything("artifacts").values() for each in artifacts}
        missing = sorted(release for release, artifact in wanted.items() if not cache.path_of(artifact).is_file())
        if missing and not cache.offline:
            say(f"{'Would download' if self._task.check_mode else 'Downloading'} {', '.join(missing)}")
        if not self._task.check_mode:
            with ThreadPoolExecutor(4) as pool:
                _run.put("fetched", dict(zip(wanted, pool.map(cache.fetch, wanted.values()))))
        return {"changed": bool(missing)}
