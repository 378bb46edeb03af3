"""Canaries for the private parts of ansible-core: each runs against a real ansible-playbook or its real objects."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

ROOT = Path(__file__).resolve().parents[2]
SECRET = "hunter2-of-the-module"

# It runs a script inside a real task, and saves the `answer` that the script sets.
ACTION = """
import json
from pathlib import Path
from ansible.plugins.action import ActionBase
from ansible_collections.slipway.k8s.plugins.plugin_utils._ansible import *

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        super().run(tmp, task_vars)
        scope = {**globals(), "action": self, "v": task_vars}
        try:
            exec(Path(self._task.args["script"]).read_text(), scope)
        except Exception as error:
            scope["answer"] = f"{type(error).__name__}: {error}"
        Path(self._task.args["script"] + ".json").write_text(json.dumps(scope["answer"], default=str))
        return {}
"""

# It takes the place of ssh, so that Ansible's real SSH plugin runs and nothing is contacted.
SSH = '#!/bin/sh\nfor last; do :; done\nexec /bin/sh -c "$last"\n'

RUN_SECRET_MODULE = """
with hiding_output(action):
    answer = action._execute_module("slurp", {"src": "secret.txt"}, task_vars=v)["content"]
"""
LISTEN = """
heard = []
with listening_to_vault(action._loader, heard.append):
    render(action, v["vars"]["uses_vault"], host_variables(action, v, "a"))
    decrypt_file(action._loader, Path("group_vars/all.yml"))
answer = [text.decode() for text in heard]
"""

CASES = {
    "local_directory": ("answer = [local_directory().name[:14], local_directory().is_dir()]", ["ansible-local-", True]),
    "playbook_paths": ("answer = playbook_paths()", ["play.yml"]),
    "starts_at_a_task": ("answer = [starts_at_a_task(), context.CLIARGS['start_at_task']]", [False, None]),
    "unknown_words": (
        "Path('t.yml').write_text('[{ping: {}}, {pnig: {}}]'); "
        "answer = ['pnig' in each for each in unknown_words(action, Path('t.yml').absolute())]",
        [True],
    ),
    "strategy": ("answer = strategy(action)", "free"),
    "task_tags": ("answer = sorted(task_tags(action))", ["of_block", "of_play", "of_task"]),
    "task_file": ("answer = task_file(action).name", "play.yml"),
    "forget_source": (
        "had = action._task.get_ds(); forget_source(action); answer = [bool(had), action._task.get_ds()]",
        [True, None],
    ),
    "other_action": (
        "other = other_action(action, 'ansible.builtin.debug', 'debug', {'msg': 'hi'}); "
        "answer = other.run(task_vars=v)['msg']",
        "hi",
    ),
    "play_hosts": ("answer = play_hosts(action, v)", ["a", "b"]),
    "parsed_inventory": (
        "i = parsed_inventory(v); answer = [i.hosts['b'].vars['own'], [Path(s).name for s in parsed_sources(i)]]",
        ["{{ 1 + 1 }}", ["hosts.yml"]],
    ),
    "add_to_group": (
        "add_to_group(v, 'late', ['b']); answer = host_variables(action, v, 'b')['of_late']",
        "late",
    ),
    "extra_variables": ("answer = extra_variables(v)", {"extra": "given"}),
    "replace_extra_variables": (
        "replace_extra_variables(v, {}); answer = host_variables(action, v, 'b')['extra']",
        "inventory",
    ),
    "set_facts": ("set_facts(v, 'b', {'lent': 1}); answer = host_variables(action, v, 'b')['lent']", 1),
    "changes_end_with_their_task": (
        "b = host_variables(action, v, 'b'); answer = [b['extra'], 'lent' in b, 'of_late' in b]",
        ["given", False, False],
    ),
    "host_variables": (
        "b = host_variables(action, v, 'b'); answer = [b['own'], b['of_play'], b['of_task'], b['ansible_play_batch']]",
        ["{{ 1 + 1 }}", 1, 2, ["a"]],
    ),
    "inventory_variables": (
        "b = inventory_variables(v, 'b'); answer = [b['own'], 'of_play' in b]",
        ["{{ 1 + 1 }}", False],
    ),
    "render": (
        "b = host_variables(action, v, 'b')\n"
        "answer = [str(render(action, b['own'], b)), render(action, b['omitted'], b) == OMITTED]",
        ["2", True],
    ),
    "render_compiles_once_and_for_each_host": (
        "b = host_variables(action, v, 'b')\n"
        "values = [str(render(action, b['drawn'], {**b, 'n': n})).split() for n in range(2)]\n"
        "answer = [[each[0] for each in values], values[0][1] != values[1][1]]",
        [["0", "1"], True],
    ),
    "host_variables_searches_no_directory_again": (
        "import glob; from unittest import mock\n"
        "host_variables(action, v, 'b')\n"
        "with mock.patch('glob.glob', wraps=glob.glob) as searched:\n"
        "    host_variables(action, v, 'b'); inventory_variables(v, 'b')\n"
        "answer = [call.args[0] for call in searched.call_args_list if 'connection' in str(call.args[0])]",
        [],
    ),
    "checked_arguments": (
        "spec = {'n': {'type': 'int', 'default': '3'}, 'key': {'no_log': True}}\n"
        "params, secrets = checked_arguments(spec, {}, {'key': 'k'})\n"
        "answer = [params, list(secrets), checked_arguments(spec, {}, {'n': 'x'})]",
        [{"key": "k", "n": 3}, ["k"], None],
    ),
    "render_file": ("answer = render_file(action, Path('text.j2').absolute(), host_variables(action, v, 'b'))", "is b"),
    "knowing_sudo_rs": (
        "from ansible.plugins.loader import become_loader\n"
        "sudo = become_loader.get('sudo'); sudo.prompt = '[key] password:'\n"
        "action._connection.set_become_plugin(sudo)\n"
        "lines = [b'[key] password:', b'[sudo: [key] password:] Password: ', b'[sudo: authenticate] Password: ']\n"
        "with knowing_sudo_rs(action): answer = list(map(action._connection.become.check_password_prompt, lines))",
        [True, True, False],
    ),
    "outside_check_mode": (
        "def touch(name): action._execute_module('file', {'path': name, 'state': 'touch'}, task_vars=v)\n"
        "with outside_check_mode(action): touch('made')\n"
        "touch('imagined'); answer = [Path('made').exists(), Path('imagined').exists()]",
        [True, False],
    ),
    "remove_remote_directory": (
        "p = Path(remote_path(action, 'x')); same = remote_path(action, 'x') == str(p); p.touch()\n"
        "remove_remote_directory(action); answer = [p.name, same, p.parent.exists()]",
        ["x", True, False],
    ),
    "forget_remote_directory": (
        "p = remote_path(action, 'x'); forget_remote_directory(action); remove_remote_directory(action)\n"
        "answer = [Path(p).parent.exists(), remote_path(action, 'x') == p]",
        [True, False],
    ),
    "fetch_file": (
        "fetch_file(action, str(Path('secret.txt').absolute()), Path('got')); answer = Path('got').read_text()",
        SECRET,
    ),
    # The real action answers so in check mode, and before it looks for a command that would reboot.
    "reboot": (
        "answer = action._task.check_mode and reboot(action, v, 5)",
        {"changed": True, "elapsed": 0, "rebooted": True},
    ),
    "hiding_output": (RUN_SECRET_MODULE, "aHVudGVyMi1vZi10aGUtbW9kdWxl"),
    "listening_to_vault": (LISTEN, ["inline text", "in_vault: [whole file]\n"]),
    "source_file": (
        "a = host_variables(action, v, 'a'); f = source_file(a['in_vault'])\n"
        "answer = [Path(f).name, is_encrypted_file(f), is_encrypted_file('play.yml'), f in files_read(action._loader),"
        " is_encrypted_value(a['inline']), is_encrypted_value(a['extra'])]",
        ["all.yml", True, False, True, True, False],
    ),
}
DRIFTS = {
    "no_log_is_gone": "del action._connection._play_context\n" + RUN_SECRET_MODULE,
    "no_log_is_ignored": "action._connection.__class__._run = lambda self, *a: "
    "(Display().vvv(str(self._bare_run())), self._bare_run())[1]\n" + RUN_SECRET_MODULE,
    "decrypt_is_bypassed": "type(host_variables(action, v, 'a')['inline']).__str__ = lambda _: 'inline text'\n"
    + LISTEN,
    "the_class_is_renamed": "type(host_variables(action, v, 'a')['inline']).__name__ = 'Other'\n" + LISTEN,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs each script as a task of one playbook, and returns the directory and the output."""
    place = tmp_path_factory.mktemp("canaries")
    encrypt = VaultLib([("default", VaultSecret(b"password"))]).encrypt
    scripts = {**{name: script for name, (script, _) in CASES.items()}, **DRIFTS}
    tasks = [{"canary": {"script": name}, "tags": ["of_task"], "vars": {"of_task": 2}} for name in scripts]
    tasks.append({"ansible.builtin.slurp": {"src": "text.j2"}})
    play = {"hosts": "all", "gather_facts": False, "strategy": "ansible.builtin.free", "tags": ["of_play"]}
    play.update(vars={"of_play": 1, "uses_vault": "{{ inline ~ '' }}"}, tasks=[{"block": tasks, "tags": ["of_block"]}])
    connection = {
        "ansible_ssh_executable": str(place / "ssh"),
        "ansible_ssh_transfer_method": "piped",
        "ansible_python_interpreter": sys.executable,
        "ansible_remote_tmp": str(place / "remote"),
    }
    hosts = {"a": None, "b": {"own": "{{ 1 + 1 }}", "omitted": "{{ omit }}", "extra": "inventory"}}
    hosts["b"]["drawn"] = "{{ n }} {{ 1000000000 | random }}"
    files = {
        **scripts,
        "action_plugins/canary.py": ACTION,
        "play.yml": yaml.safe_dump([play]),
        "hosts.yml": yaml.safe_dump({"all": {"hosts": hosts, "vars": connection}}),
        "group_vars/all.yml": encrypt("in_vault: [whole file]\n").decode(),
        "group_vars/late.yml": "of_late: late",
        "host_vars/a.yml": "inline: !vault " + json.dumps(encrypt("inline text").decode()),
        "password": "password",
        "secret.txt": SECRET,
        "text.j2": "is {{ inventory_hostname }}",
        "ssh": SSH,
    }
    for name, text in files.items():
        (place / name).parent.mkdir(exist_ok=True)
        (place / name).write_text(text)
    (place / "ssh").chmod(0o755)
    options = "-i hosts.yml --limit a --check -vvv -e extra=given --vault-password-file password play.yml"
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-playbook"), *options.split()],
        cwd=place,
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(ROOT / "collections"), "ANSIBLE_PIPELINING": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr
    return place, done.stdout + done.stderr


def answer(run, name):
    return json.loads((run[0] / f"{name}.json").read_text())


@pytest.mark.parametrize("name", CASES)
def test_ansible_still_behaves_as_we_rely_on(run, name):
    assert answer(run, name) == CASES[name][1]


def test_vvv_shows_the_output_of_a_module_unless_it_is_hidden(run):
    assert re.search(r"<a> \(0, b'.*aXMge3sgaW52ZW50b3J5X2hvc3RuYW1lIH19", run[1])
    assert CASES["hiding_output"][1] not in run[1]


@pytest.mark.parametrize("name", DRIFTS)
def test_a_guard_of_secrets_that_no_longer_works_fails_the_task(run, name):
    assert re.match(r"SlipwayError: With ansible-core .* might print a secret", answer(run, name))


MODULE = """
import sys, syslog
from ansible.module_utils import basic
from ansible_collections.slipway.k8s.plugins.module_utils import _entry

basic.has_journal = False
syslog.openlog = lambda *_: None
syslog.syslog = lambda _, line: print(line, file=sys.stderr)
{drift}
_entry.run_module(lambda params, job: job.warnings.append(params["config"]["key"]), {{"config": {{"type": "dict"}}}})
"""


@pytest.mark.parametrize(
    ("drift", "no_log", "journal"),
    [
        ("", False, ["Invoked"]),
        ("", True, []),
        ("basic.AnsibleModule._log_invocation = lambda self: self.log(f'Called: {self.params}')", False, ["Invoked"]),
        (
            "basic.AnsibleModule._log_invocation = lambda self: self._log_to_syslog(f'{self.params}')",
            False,
            ["Invoked"],
        ),
    ],
)
def test_the_journal_gets_none_of_a_modules_arguments(tmp_path, drift, no_log, journal):
    arguments = tmp_path / "arguments"
    arguments.write_text(json.dumps({"ANSIBLE_MODULE_ARGS": {"config": {"key": SECRET}, "_ansible_no_log": no_log}}))
    command = [sys.executable, "-W", "ignore", "-c", MODULE.format(drift=drift), arguments]
    done = subprocess.run(command, cwd=ROOT / "collections", capture_output=True, text=True, check=True)
    assert done.stderr.splitlines() == journal
    assert json.loads(done.stdout)["invocation"] == {}


PRIVATE = re.compile(
    r"\._(connection|play_context|shared_loader_obj|variable_manager|extra_vars|make_tmp_path|remove_tmp_path|vault)\b"
    r"|\._(FILE_CACHE|templar|no_log_values)\b|\]\._inventory"
    r"|\.(raw_get|get_play|processed_sources|set_nonpersistent_facts)\b"
    r"|_task\.(\w+ = |copy\(|tags\b)|DEFAULT_LOCAL_TMP|CLIARGS|VaultLib|__omit_place_holder__"
    r"|from ansible(\.parsing|\.(_internal|parsing\.vault|plugins\.loader|utils\.unsafe_proxy"
    r"|vars|executor|playbook)\S*)? import"
)


def test_no_other_file_of_the_controller_uses_the_private_names():
    kinds = ("action", "filter", "inventory", "lookup", "plugin_utils")
    files = [path for kind in kinds for path in (ROOT / "plugins" / kind).rglob("*.py")]
    users = {str(path.relative_to(ROOT)) for path in files if PRIVATE.search(path.read_text())}
    assert users == {"plugins/plugin_utils/_ansible.py"}
