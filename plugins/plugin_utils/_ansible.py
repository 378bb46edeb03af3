"""Holds every call that the controller makes into the private parts of ansible-core.

Each has a canary in tests/unit/test_ansible.py. The protected methods that every action plugin uses, such as
`_execute_module`, are not counted as private. The one private use on a node is in module_utils/_ansible_module.py.
"""

import copy
import functools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from types import CodeType
from typing import Any

import jinja2
from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.parsing import vault
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.mod_args import ModuleArgsParser
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import action_loader, connection_loader, lookup_loader
from ansible.release import __version__
from ansible.utils.display import Display

from ..module_utils._host.errors import SlipwayError

TaskVars = Mapping[str, Any]

OMITTED = "__omit_place_holder__"
_REBOOT = "ansible.builtin.reboot"
_PROBE = "slipway-probe"
_CIPHERTEXT = "$ANSIBLE_VAULT;1.1;AES256"
_compiled: dict[str, CodeType] = {}


# The run, the play and the task


def local_directory() -> Path:
    """Returns the run's private directory, which all its workers share and which Ansible removes at exit."""
    return Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]


def playbook_paths() -> list[Path]:
    """Returns the playbooks as the command line names them, so a collection's playbook is not a file."""
    return [Path(name) for name in context.CLIARGS.get("args", ())]


def starts_at_a_task() -> bool:
    return bool(context.CLIARGS.get("start_at_task"))


def strategy(action: ActionBase) -> str:
    """Returns the play's strategy, with Ansible's own under their short names, such as `linear`."""
    return str(action._task.get_play().strategy).removeprefix("ansible.builtin.").removeprefix("ansible.legacy.")


def task_tags(action: ActionBase) -> set[str]:
    """Returns the running task's tags, with those that it inherits from blocks, roles, imports and the play."""
    return set(map(str, action._task.tags))


def task_file(action: ActionBase) -> Path:
    return Path(action._task.get_path().rpartition(":")[0])


def forget_source(action: ActionBase) -> None:
    """Keeps ansible-core 2.19 and later from quoting the task's YAML when it fails."""
    action._task._ds = None  # type: ignore[attr-defined]


def other_action(action: ActionBase, plugin: str, name: str, args: Mapping[str, Any]) -> Any:
    """Returns an action plugin for a task that is like this one but for its action, on the same connection."""
    task = action._task.copy()
    task.action, task.args = name, dict(args)
    shared = (action._connection, action._play_context, action._loader, action._templar, action._shared_loader_obj)
    return action_loader.get(plugin, task, *shared)


def play_hosts(action: ActionBase, task_vars: TaskVars) -> list[str]:
    """Returns every host that the play's pattern matches, whatever --limit and `serial` leave out."""
    inventory, pattern = task_vars["hostvars"]._inventory, action._task.get_play().hosts
    return [str(host.name) for host in inventory.get_hosts(pattern, ignore_limits=True, ignore_restrictions=True)]


def unknown_words(action: ActionBase, path: Path) -> Iterator[str]:
    """Yields what Ansible would say of each misspelt module or keyword in a file of tasks. No value is looked at."""
    tasks = list(action._loader.load_from_file(str(path)))
    while tasks:
        if not isinstance(task := tasks.pop(0), Mapping) or "action" in task or "local_action" in task:
            continue
        if parts := [task[key] for key in ("block", "rescue", "always") if key in task]:
            tasks += [each for part in parts if isinstance(part, list) for each in part]
            continue
        try:
            for is_lenient in (True, False):
                parser = ModuleArgsParser({str(key): {} for key in task}, collection_list=action._task.collections)
                parser.parse(skip_action_validation=is_lenient)
        except AnsibleError as error:
            yield str(error).splitlines()[0]


def checked_arguments(
    spec: Mapping[str, Any], constraints: Mapping[str, Any], given: Mapping[str, Any]
) -> tuple[dict[str, Any], set[str]] | None:
    """Returns the parameters as AnsibleModule would make them and the values that it would mask, if they are valid."""
    result = ArgumentSpecValidator(spec, **constraints).validate(given)
    return None if result.error_messages else (result.validated_parameters, set(result._no_log_values))


# The inventory and its variables. A change lasts as long as the task, whose worker is a fork.


def parsed_inventory(task_vars: TaskVars) -> Any:
    """Returns Ansible's InventoryData, whose `hosts` and `groups` have the variables of the inventory's own files."""
    return task_vars["hostvars"]._inventory._inventory


def parsed_sources(inventory: Any) -> list[str]:
    """Returns the sources of a `parsed_inventory` that Ansible has read to their end."""
    # A directory is listed as None, after its files.
    return list(filter(None, inventory.processed_sources))


def add_to_group(task_vars: TaskVars, group: str, hosts: Iterable[str]) -> None:
    inventory = task_vars["hostvars"]._inventory
    inventory.add_group(group)
    for host in hosts:
        inventory.add_host(host, group)
    inventory.reconcile_inventory()


def extra_variables(task_vars: TaskVars) -> dict[str, Any]:
    return dict(task_vars["hostvars"]._variable_manager.extra_vars)


def replace_extra_variables(task_vars: TaskVars, values: dict[str, Any]) -> None:
    task_vars["hostvars"]._variable_manager._extra_vars = values


def set_facts(task_vars: TaskVars, host: str, facts: dict[str, Any]) -> None:
    task_vars["hostvars"]._variable_manager.set_nonpersistent_facts(host, facts)


def host_variables(action: ActionBase, task_vars: TaskVars, host: str) -> dict[str, Any]:
    """Returns, unrendered, the variables that this task would have on any host of the inventory."""
    with _listing_connections_once():
        variables: dict[str, Any] = task_vars["hostvars"]._variable_manager.get_vars(
            play=action._task.get_play(),
            host=task_vars["hostvars"]._inventory.get_host(host),
            task=action._task,
            _hosts=task_vars["ansible_play_batch"],
            _hosts_all=task_vars["ansible_play_hosts_all"],
        )
    return variables


def inventory_variables(task_vars: TaskVars, host: str) -> Mapping[str, Any]:
    """Returns, unrendered, the variables that a host has without those of the play and its roles."""
    with _listing_connections_once():
        variables: Mapping[str, Any] = task_vars["hostvars"].raw_get(host)
    return variables


@functools.cache
def _connection_paths() -> list[str]:
    loader: Any = connection_loader
    return list(loader.all(path_only=True))


@contextmanager
def _listing_connections_once() -> Iterator[None]:
    """Ansible searches its directories for connection plugins each time that it gathers a host's variables."""
    list_all: Any = connection_loader.all
    paths = _connection_paths()

    def remembering(*more: Any, **options: Any) -> Any:
        return iter(paths) if not more and options == {"path_only": True} else list_all(*more, **options)

    with _replaced(connection_loader, "all", remembering):
        yield


def render(action: ActionBase, template: str, variables: dict[str, Any]) -> Any:
    """Returns OMITTED for `omit`, which is a placeholder before ansible-core 2.19 and an exception since."""
    try:
        with _compiling_once(template):
            value = action._templar.copy_with_new_env(available_variables=variables).template(template)
    except AnsibleError as error:
        if type(error).__name__ != "AnsibleValueOmittedError":
            raise
        return OMITTED
    return OMITTED if isinstance(value, str) and value.startswith(OMITTED) else value


@contextmanager
def _compiling_once(template: str) -> Iterator[None]:
    """Spares Jinja from compiling a template again for each host, which is most of the cost of rendering it."""
    compile_source: Any = jinja2.Environment.compile

    def remembering(environment: jinja2.Environment, source: Any, *more: Any, **options: Any) -> Any:
        # An optimizing environment, as before ansible-core 2.19, compiles a `random` into a constant.
        if more or options or environment.optimized or source != template:
            return compile_source(environment, source, *more, **options)
        if template not in _compiled:
            _compiled[template] = compile_source(environment, source)
        return _compiled[template]

    with _replaced(jinja2.Environment, "compile", remembering):
        yield


def render_file(action: ActionBase, path: Path, variables: dict[str, Any]) -> Any:
    """Runs the `template` lookup, which before ansible-core 2.19 parses a result that is JSON."""
    templar = action._templar.copy_with_new_env(available_variables=variables)
    lookup = lookup_loader.get("ansible.builtin.template", loader=action._loader, templar=templar)
    return lookup.run([str(path)], variables=variables)[0]


# The connection


@contextmanager
def hiding_output(action: ActionBase) -> Iterator[None]:
    """Keeps a module's raw output out of -vvv, or raises. Unlike with `no_log`, a failure can still be read."""
    try:
        play_context = action._connection._play_context
        before, play_context.no_log = play_context.no_log, True
    except AttributeError as error:
        raise _unsupported("hide a module's output") from error
    try:
        if _would_show_output(action._connection):
            raise _unsupported("hide a module's output", "Run it with less than -vvv, or use")
        yield
    finally:
        play_context.no_log = before


def _would_show_output(connection: Any) -> bool:
    """Tries it on a copy of the SSH connection that runs nothing. Ansible's other connections never print output."""
    display = Display()
    is_ssh = any(base.__module__ == "ansible.plugins.connection.ssh" for base in type(connection).__mro__)
    if not is_ssh or max(display.verbosity, getattr(display, "log_verbosity", 0)) < 3:
        return False
    shown: list[Any] = []
    output = (0, _PROBE.encode(), b"")
    with suppress(AttributeError, TypeError):
        probe = copy.copy(connection)
        with (
            _replaced(probe, "_bare_run", lambda *_, **__: output),
            _replaced(display, "verbose", lambda message, *_, **__: shown.append(message)),
        ):
            return probe._run([b"ssh"], None) != output or _PROBE in str(shown)
    return True


@contextmanager
def knowing_sudo_rs(action: ActionBase) -> Iterator[None]:
    """Lets Ansible see its own password prompt where sudo-rs has put it into brackets: `[sudo: PROMPT] Password:`."""
    become = getattr(action._connection, "become", None)
    if not (is_prompt := getattr(become, "check_password_prompt", None)):
        yield
        return
    with _replaced(become, "check_password_prompt", lambda output: is_prompt(output.replace(b"[sudo: ", b""))):
        yield


@contextmanager
def outside_check_mode(action: ActionBase) -> Iterator[None]:
    """Lets the modules that are executed inside act, even in check mode."""
    with _replaced(action._task, "check_mode", False):
        yield


def remote_path(action: ActionBase, name: str) -> str:
    """Returns a path in the task's temporary directory on the host, which is made if there is none yet."""
    shell = action._connection._shell
    return str(shell.join_path(shell.tmpdir or action._make_tmp_path(), name))


def remove_remote_directory(action: ActionBase) -> None:
    action._remove_tmp_path(action._connection._shell.tmpdir)


def forget_remote_directory(action: ActionBase) -> None:
    """Keeps Ansible from using or removing the task's temporary directory, as on a host that no longer answers."""
    action._connection._shell.tmpdir = None


def fetch_file(action: ActionBase, source: str, destination: Path) -> None:
    """Streams a file from the host, as the user who logs in."""
    action._connection.fetch_file(source, str(destination))


def reboot(action: ActionBase, task_vars: TaskVars, timeout: int) -> dict[str, Any]:
    """Runs Ansible's `reboot` action on this task's connection, and returns its result."""
    # A reboot may empty the directory for temporary files.
    remove_remote_directory(action)
    result: dict[str, Any] = other_action(action, _REBOOT, _REBOOT, {"reboot_timeout": timeout}).run(
        task_vars=task_vars
    )
    forget_remote_directory(action)
    return result


# Ansible Vault


@contextmanager
def listening_to_vault(loader: Any, hear: Callable[[bytes], None]) -> Iterator[None]:
    """Passes on each plaintext that Ansible decrypts meanwhile. It raises if that no longer works."""
    if loader._vault.secrets and not _can_follow_vault():
        raise _unsupported("tell which values come from Ansible Vault")
    decrypt: Any = vault.VaultLib.decrypt

    def noting(*arguments: Any, **options: Any) -> bytes:
        plaintext: bytes = decrypt(*arguments, **options)
        hear(plaintext)
        return plaintext

    # Lookups and filters decrypt too, each with a VaultLib of its own.
    with _replaced(vault.VaultLib, "decrypt", noting):
        yield


def _can_follow_vault() -> bool:
    """Has Ansible read an encrypted value from an encrypted file, with scripted plaintexts, which cost no time."""
    plaintexts = [f"- !vault |\n  {_CIPHERTEXT}\n  00\n".encode(), _PROBE.encode()]
    loader = DataLoader()
    with (
        suppress(AnsibleError, AttributeError, LookupError),
        tempfile.NamedTemporaryFile("w", buffering=1, dir=local_directory()) as file,
        _replaced(vault.VaultLib, "decrypt", lambda *_, **__: plaintexts.pop(0)),
    ):
        file.write(f"{_CIPHERTEXT}\n00\n")
        values = loader.load_from_file(file.name)
        is_traced = source_file(values) == file.name and file.name in files_read(loader)
        return is_traced and is_encrypted_value(values[0]) and str(values[0]) == _PROBE
    return False


def is_encrypted_value(value: Any) -> bool:
    """Recognises a `!vault` value by the name of its class, which changed in ansible-core 2.19."""
    return type(value).__name__ in ("EncryptedString", "AnsibleVaultEncryptedUnicode")


def is_encrypted_file(path: str | Path) -> bool:
    with suppress(OSError), Path(path).open("rb") as stream:
        return bool(vault.is_encrypted_file(stream))
    return False


def decrypt_file(loader: Any, path: Path) -> None:
    """Decrypts a file with the run's passwords, only so that `listening_to_vault` hears it."""
    loader._vault.decrypt(path.read_bytes())


def source_file(value: Any) -> str | None:
    """Returns the YAML file that Ansible read a value from, if it knows one."""
    if origin := getattr(vault, "Origin", None):
        return getattr(origin.get_tag(value), "path", None)
    return getattr(value, "ansible_pos", (None,))[0]


def files_read(loader: Any) -> set[str]:
    return set(loader._FILE_CACHE)


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    """Reads the attribute first, so that one which Ansible has renamed is an error and not a write without effect."""
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def _unsupported(ability: str, remedy: str = "Use") -> SlipwayError:
    return SlipwayError(
        f"With ansible-core {__version__}, slipway.k8s cannot {ability}, and so might print a secret.",
        remedy=f"{remedy} a newer slipway.k8s or an older ansible-core.",
    )
