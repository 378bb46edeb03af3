"""Stands in for Ansible: it takes the real validation, observation, planner and quorum check through the batches."""

from __future__ import annotations

import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

from ansible_collections.slipway.k8s.plugins.action import check_quorum, observe, spare_workers
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._components import roles_for
from ansible_collections.slipway.k8s.plugins.plugin_utils._controller import store
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory import building
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.building import Inventory, declared
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.groups import Groups
from ansible_collections.slipway.k8s.plugins.plugin_utils._inventory.variables import Given
from ansible_collections.slipway.k8s.plugins.plugin_utils._model.phases import PHASES
from ansible_collections.slipway.k8s.plugins.plugin_utils._model.tags import ALL_TAGS
from ansible_collections.slipway.k8s.plugins.plugin_utils._operations import OPERATIONS
from ansible_collections.slipway.k8s.plugins.plugin_utils._planner import locking, workers_only
from ansible_collections.slipway.k8s.plugins.plugin_utils._planner.decide import decide
from ansible_collections.slipway.k8s.plugins.plugin_utils._planner.quorum_check import QuorumCheck
from ansible_collections.slipway.k8s.plugins.plugin_utils._planner.validation import validate
from ansible_collections.slipway.k8s.plugins.plugin_utils._runtime import observing, progress, schedule, state
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.options import normalise
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.problems import Problems

from tests.unit.safety.etcd import Failure
from tests.unit.safety.modules import MODULES, Job
from tests.unit.safety.observers import host_info

_roles = cache(roles_for)
_options = cache(declared)


class Refusal(Exception):
    """The inventory or the plan was refused."""


@contextmanager
def in_memory():
    values = defaultdict(dict)
    stand_ins = {
        "_write": lambda name, key, data: values[name].update({key: data}),
        "_read": lambda name, key: values[name].get(key),
        "_read_all": lambda name: list(values[name].values()),
        "pickle": SimpleNamespace(dumps=lambda value: [value], loads=lambda data: data[0]),
    }
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(store, **stand_ins))
        stack.enter_context(patch.object(observe, "_PAUSES", (0, 0, 0)))
        for action in (observe, check_quorum):
            stack.enter_context(patch.object(action, "warn", lambda *_: None))
        yield


def _perform(action, host, *, stand_ins=(), **args):
    plugin = action.ActionModule.__new__(action.ActionModule)
    vars(plugin).update(stand_ins, _task=SimpleNamespace(args=args, check_mode=False))
    plugin.perform({"inventory_hostname": host})


def _refuse_if_any(problems):
    if problems.errors:
        raise Refusal("\n".join(problems.errors.lines()))


class Run:
    """`watch` is told of each batch that begins, of each machine that is worked on, and of each moment in between."""

    def __init__(self, world, inventory, playbook, limit, extra_vars, watch):
        self.world, self.inventory, self.limit, self.watch = world, inventory, limit, watch
        self.operation = OPERATIONS[playbook]
        self.variables = {**inventory.variables, **extra_vars}
        self.job = Job(world, inventory.name, watch.moment)

    def play(self):
        """Raises a `Refusal` before any change, or else a `Failure`, unless all goes well."""
        with in_memory():
            self._validate()
            for name in state.targets.get().first_look:
                self._observe(name)
            for name in state.targets.get().first_look[:1]:
                _perform(spare_workers, name)
            for name in (*state.targets.get().observe, *state.targets.get().other_servers):
                self._observe(name)
            for name in observing.other_workers():
                self._observe(name)
            plan = self._plan()
            for _, batch in progress.batches("all"):
                self._batch(batch)
            if failed := state.failures.all() or plan.faults:
                raise Failure(str(failed))

    def _machine(self, name):
        return self.world.machines[self.inventory.machines[name]]

    def _validate(self):
        problems, groups = Problems(), self.inventory.groups()
        layout = Groups(groups).roles(None, problems)
        _refuse_if_any(problems)
        roles = _roles(layout.distribution)
        shared = {name: normalise(value, _options(roles)[name]) for name, value in self.variables.items()}
        served = {"etcd": groups["etcd"]} if "etcd" in groups else {}
        names = dict.fromkeys([*layout.servers, *layout.agents, *served.get("etcd", ())])
        given = {name: Given({**shared, "ansible_host": self._machine(name).address}) for name in names}
        inventory = Inventory(layout, roles, given, self.limit, groups=served)
        cluster = validate(building.cluster_of(inventory, problems), problems)
        if cluster.has_only_workers and self.operation.needs_servers:
            workers_only.refuse_operation(problems)
        self.operation.validate(cluster, problems)
        _refuse_if_any(problems)
        state.stage.put("validated")
        state.request.put(state.Request(inventory, self.operation, ALL_TAGS - {"kubeconfig"}, ()))
        observing.prepare(cluster, self.operation)

    def _observe(self, name, **args):
        def ask(requests, *_, **__):
            if not self._machine(name).answers:
                raise SlipwayError("It is unreachable.")
            return host_info(self.world, self._machine(name), requests)

        _perform(observe, name, stand_ins={"_ask": ask}, **args)

    def _decide(self, cluster, problems):
        return decide(cluster, problems, self.operation)

    def _plan(self):
        problems, stamp = Problems(), time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(self.world.time))
        cluster = replace(observing.observed_cluster(state.request.get(), problems), stamp=stamp)
        cluster, plan = self._decide(cluster, problems)
        lock = locking.lock_for(cluster, plan, problems, has_ended=lambda holder: True)
        _refuse_if_any(problems)
        with patch.object(schedule, "fused", lambda steps: steps):
            progress.begin(*schedule.lay_out(cluster, plan, self.operation, check_mode=False), plan.left_out)
        state.quorum_check.put(QuorumCheck.of(cluster, plan))
        for name in lock.generations if lock else ():
            self.watch.working_on(self._machine(name), "cluster_hold")
        return plan

    def _batch(self, batch):
        if names := progress.hosts_due(batch):
            self.watch.turn_begins()
            for name, reason in self._together({name: self._work(batch, name) for name in names}).items():
                progress.fail(batch, name, reason)

    def _together(self, work):
        """Ansible's forks: each host gets on a little in turn. Returns why each one failed that did."""
        failures = {}
        with ExitStack() as stack:
            for each in work.values():
                stack.callback(each.close)
            while work:
                for name, each in list(work.items()):
                    try:
                        next(each)
                    except StopIteration:
                        del work[name]
                    except (Failure, SlipwayError) as error:
                        failures[name] = str(error)
                        del work[name]
                    self.watch.moment()
        return failures

    def _work(self, batch, name):
        """What restart.yml, on_host.yml and on_primary.yml do."""
        laid_out = state.schedule.get()
        places = {"host": name, "api": laid_out.primary, "etcd": laid_out.etcd_primary}
        for part in schedule.parts_of(batch.phase):
            if part == batch.phase and (peers := state.quorum_check.get().peers(name, part)):
                for peer in peers:
                    self._observe(peer, again=True)
                _perform(check_quorum, name, phase=part)
                yield
            while waiting := progress.remaining(part, name):
                for step in progress.taking(waiting[0].task, batch, part, name):
                    yield from self._module(places[PHASES[part].on], step.module, step.args)

    def _module(self, name, module, args):
        machine = self._machine(name)
        if not machine.answers:
            raise Failure("It is unreachable.")
        self.watch.working_on(machine, module)
        yield from MODULES[module](self.job, machine, args)
