"""Reads our variables for any host, with Ansible's own precedence. A variable that we do not use is never rendered."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ...module_utils._host.errors import SlipwayError
from ...module_utils._host.files import decoding
from .. import _ansible
from .._controller import awx, vault
from .._values import aliases
from .._values.options import BadValue, Option, did_you_mean, is_unset, normalise
from .._values.problems import Problems
from .._values.slips import slip_of
from .templates import FACT, inputs_of, is_template, refuse_unfilled, undefined_in
from .typos import Spelling

_FACTS_HINT = " We gather the network, hostname and OS facts of hosts that answer; gather others in an earlier play."
# Those that templates use most, to tell a misspelt fact from one that is yet to come.
_COMMON_FACTS = frozenset(
    f"ansible_{name}"
    for name in ("host", "user", "facts", "hostname", "nodename", "fqdn", "architecture", "os_family", "distribution")
) | {"ansible_default_ipv4", "ansible_default_ipv6"}
# Without a value these protect nothing, and a lookup that finds nothing gives an empty text.
_PROTECTIONS = frozenset(
    (
        "kubeadm_snapshot_public_keys",
        "node_api_sources",
        "node_nodeport_sources",
        "node_kubelet_sources",
        "ocp_upi_api_cidrs",
    )
)


@dataclass
class Given:
    """Holds what the inventory sets for one host."""

    values: dict[str, Any] = field(default_factory=dict)
    # Why each of these cannot be rendered without facts.
    deferred: dict[str, str] = field(default_factory=dict)
    # What it asks for that a running cluster may have, but that we cannot give a new one. Each is a whole message.
    against_bootstrap: list[str] = field(default_factory=list)

    def under_our_names(self) -> Given:
        """Returns these values without what other tools' variables have added."""
        return self


class NeedsFacts(Exception):
    pass


def _plain(value: Any) -> Any:
    """Returns the value without Ansible's wrappers, and with Vault's values decrypted."""
    try:
        if value is None or isinstance(value, (bool, str)):
            return str.encode(value).decode() if isinstance(value, str) else value
        return json.loads(json.dumps(value, default=str, ensure_ascii=False).encode())
    except UnicodeEncodeError as error:
        # Ansible keeps such bytes, of a file that a lookup has read for instance, as lone surrogates.
        raise AnsibleError("it holds text that is not UTF-8. Save its source as UTF-8, or use b64encode") from error


def _is_plainly(raw: Any, default: Any) -> bool:
    """A value in Vault is never compared here, since that would decrypt it."""
    is_scalar = isinstance(raw, int) or (isinstance(raw, str) and not is_template(raw))
    return (is_scalar or (isinstance(raw, list | dict) and not raw)) and raw == default


class VariableReader:
    def __init__(self, action: ActionBase, task_vars: Mapping[str, Any]) -> None:
        self._action = action
        self._task_vars = task_vars
        self.in_awx = awx.is_job(task_vars)
        if self.in_awx:
            _ansible.replace_extra_variables(task_vars, awx.answered(_ansible.extra_variables(task_vars)))
        self._rendered: dict[tuple[str, ...], Any] = {}
        self._facts_of_others: dict[str, str] = {}
        self._raws: dict[str, dict[str, Any]] = {}
        self._inventory_names: dict[str, frozenset[str]] = {}
        self.spelling = Spelling()
        self._has_facts = False
        # Every variable that a template has been seen to use.
        self.referenced: set[str] = set()

    def raw(self, host: str) -> dict[str, Any]:
        if host not in self._raws:
            self._raws[host] = _ansible.host_variables(self._action, self._task_vars, host)
            vault.look_through(self._raws[host])
        return self._raws[host]

    def _in_inventory(self, host: str) -> Collection[str]:
        if host not in self._inventory_names:
            self._inventory_names[host] = frozenset(_ansible.inventory_variables(self._task_vars, host))
        return self._inventory_names[host]

    def _forget(self) -> None:
        self._raws.clear()
        self._inventory_names.clear()

    def is_extra(self, name: str) -> bool:
        return name in map(str.lower, _ansible.extra_variables(self._task_vars))

    @contextmanager
    def without_extra_variable(self, name: str) -> Iterator[None]:
        """Shows meanwhile what the inventory itself says."""
        if not self.is_extra(name):
            yield
            return
        extra = _ansible.extra_variables(self._task_vars)
        _ansible.replace_extra_variables(self._task_vars, {key: extra[key] for key in extra if key.lower() != name})
        self._forget()
        yield
        _ansible.replace_extra_variables(self._task_vars, extra)
        self._forget()

    def lend_facts(self, facts_by_host: Mapping[str, Mapping[str, Any]]) -> None:
        """Gives hosts facts for the length of this task. Facts that the user has gathered win."""
        self._has_facts = True
        for host, observed in facts_by_host.items():
            facts = {**observed, **self.raw(host).get("ansible_facts", {})}
            prefixed = {f"ansible_{name}": value for name, value in facts.items()}
            _ansible.set_facts(self._task_vars, host, {**prefixed, "ansible_facts": facts})
            del self._raws[host]

    def join_group(self, group: str, hosts: Iterable[str]) -> None:
        """Adds hosts to a group for the length of this task."""
        _ansible.add_to_group(self._task_vars, group, hosts)
        self._forget()

    def read(
        self,
        host: str,
        options: Mapping[str, Option],
        problems: Problems,
        *,
        raw: dict[str, Any] | None = None,
        note_unknown: bool = True,
    ) -> Given:
        raw = raw or self.raw(host)
        # A value may refer to the default of another variable of ours, as in `{{ bin_dir }}/youki`.
        scope = {**{name: option["default"] for name, option in options.items() if "default" in option}, **raw}
        given = Given()
        for spelling in raw:
            name = str(spelling).lower()
            if name not in options or raw[spelling] is None:
                continue
            # Most are our role's own defaults, which need no rendering to be left out below.
            if _is_plainly(raw[spelling], options[name].get("default")) and spelling not in self._in_inventory(host):
                continue
            try:
                if (value := self.value(raw[spelling], scope, is_needed=name in _PROTECTIONS)) is None:
                    continue
                # A role's own default says nothing, and must not clash with what another host is given.
                if value == options[name].get("default") and spelling not in self._in_inventory(host):
                    continue
                value = normalise(value, options[name])
                refuse_unfilled(name, value)
                if given.values.setdefault(name, value) != value:
                    raise BadValue("is set twice, in different letter case. Keep one.")
            except BadValue as error:
                problems.error(f"{spelling} {error}", host)
            except NeedsFacts as need:
                given.deferred[name] = str(need)
        if note_unknown:
            self.spelling.note(host, raw, options, given.values.get("slipway_ignored_variables", ()))
        return given

    def value(self, raw: Any, scope: dict[str, Any], *, is_needed: bool = False) -> Any:
        """Returns the rendered value, or None if it is empty or omitted."""
        with self._rendering():
            aliases.check_value(raw)
            value = self._render(raw, scope)
        pairs = zip(raw, value, strict=False) if isinstance(raw, list) and isinstance(value, list) else [(raw, value)]
        if is_needed and any(is_unset(result) and is_template(str(text)) for text, result in pairs):
            raise BadValue("has a template that gives nothing, which would turn the protection off. Check its source.")
        return None if is_unset(value) or value == _ansible.OMITTED else value

    def file_value(self, path: Path, host: str) -> str:
        """Renders a template file that is part of a variable's value, and so may have to wait for facts."""
        with self._rendering():
            if not self._has_facts and (fact := inputs_of(self.file(path), self.raw(host))[1]):
                raise NeedsFacts(f"it uses {fact}")
            return self.template(path, host)

    @contextmanager
    def _rendering(self) -> Iterator[None]:
        try:
            yield
        except aliases.TooLarge as error:
            raise BadValue(str(error)) from error
        except (AnsibleError, RecursionError, SlipwayError) as error:
            reason = str(error).splitlines()[0].rstrip(".")
            if not self._has_facts and any(map(FACT.match, re.findall(r"'(\w+)'", reason))):
                raise NeedsFacts(reason) from error
            raise BadValue(f"cannot be rendered: {reason}.{_FACTS_HINT if self._has_facts else ''}") from error

    def file(self, path: Path) -> str:
        """Returns a file's text, decrypted if it is in Vault."""
        real = self._action._loader.get_real_file(str(path))
        try:
            with decoding(path):
                return Path(real).read_bytes().decode("utf-8-sig")
        finally:
            self._action._loader.cleanup_tmp_file(real)

    def template(self, path: Path, host: str) -> str:
        # Ansible's lookup would take any bytes.
        self.file(path)
        rendered = _plain(_ansible.render_file(self._action, path, self.raw(host)))
        # Before ansible-core 2.19, a template that renders to JSON comes back parsed.
        return rendered if isinstance(rendered, str) else json.dumps(rendered)

    def _render(self, value: Any, raw: dict[str, Any]) -> Any:
        if isinstance(value, Mapping):
            pairs = ((str(self._render(key, raw)), self._render(item, raw)) for key, item in value.items())
            return {key: item for key, item in pairs if item != _ansible.OMITTED}
        if isinstance(value, (list, tuple)):
            return [item for item in (self._render(item, raw) for item in value) if item != _ansible.OMITTED]
        if not (isinstance(value, str) and is_template(value)):
            return _plain(value)
        inputs, fact = inputs_of(value, raw)
        self.referenced.update(each.partition("=")[0] for each in inputs)
        # Rendering now could succeed through a `default`, and so give another value than the facts will.
        if fact and not self._has_facts:
            _refuse_undefined(value, raw)
            raise NeedsFacts(f"it uses {fact}")
        # A template is rendered once for all hosts that give it the same inputs, so a lookup of a secret runs once.
        key = (type(value).__name__, value, *inputs)
        if key not in self._rendered:
            try:
                self._rendered[key] = _plain(_ansible.render(self._action, value, raw))
            except AnsibleError as error:
                self._explain(error, " ".join([value, *inputs]), raw)
                raise
        return self._rendered[key]

    def _explain(self, error: AnsibleError, text: str, raw: Mapping[str, Any]) -> None:
        """Raises the cause of a missing key, where the text of a template and its inputs shows it."""
        if not (missing := re.search(r"has no attribute '([^']+)'", str(error))):
            return
        key = re.escape(missing[1])
        if holder := re.search(rf"""(\w+)(\.{key}\b|\[\\?["']{key}\\?["']\])""", text):
            if holder[1] == "groups":
                hint = did_you_mean(missing[1], self._task_vars["groups"])
                raise BadValue(f"cannot be rendered: the inventory has no group {missing[1]}.{hint}") from error
            if holder[1] != "hostvars" and isinstance(keys := raw.get(holder[1]), Mapping):
                hint = did_you_mean(missing[1], map(str, keys))
                raise BadValue(f"cannot be rendered: {holder[1]} has no key {missing[1]}.{hint}") from error
        # Through hostvars, a template can reach another host's variable, which uses that host's facts.
        if not self._has_facts and "hostvars" in text:
            if missing[1] not in self._facts_of_others:
                facts = (inputs_of(text, self.raw(host))[1] for host in self._task_vars["groups"]["all"])
                self._facts_of_others[missing[1]] = next(filter(None, facts), "")
            if fact := self._facts_of_others[missing[1]]:
                raise NeedsFacts(f"it uses {fact}") from error


def _refuse_undefined(template: str, raw: Mapping[str, Any]) -> None:
    """Refuses a template that waits for facts, if no fact could complete it."""
    for name in undefined_in(template, raw):
        meant = slip_of(name, _COMMON_FACTS)
        if meant or not FACT.match(name):
            raise BadValue(f"cannot be rendered: '{name}' is undefined.{f' Did you mean {meant}?' if meant else ''}")
