"""Ends add_nodes.yml's first look: the other workers are observed next, or are treated as outside --limit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..plugin_utils import _bystanders, _run
from ..plugin_utils._action import ControllerAction, Result
from ..plugin_utils._check import Inventory, build_cluster
from ..plugin_utils._decide import take_observations
from ..plugin_utils._problems import Problems


class ActionModule(ControllerAction):
    _VALID_ARGS: frozenset[str] = frozenset()

    def perform(self, task_vars: dict[str, Any]) -> Result:
        inventory: Inventory = _run.get("inventory")
        cluster = build_cluster(inventory, Problems())
        take_observations(cluster, _run.everything("observed"))
        if _bystanders.are_unconcerned(cluster):
            _run.put("inventory", replace(inventory, in_limit=set(inventory.in_limit) - set(_run.hosts("bystanders"))))
            # Decide needs a host to run for.
            _run.put("hosts", [task_vars["inventory_hostname"]], "all")
        else:
            _run.put("hosts", _run.hosts("bystanders"), "all")
        return {}
