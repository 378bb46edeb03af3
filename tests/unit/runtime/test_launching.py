"""A step that runs without AnsiballZ gets the same arguments and gives the same results as one that runs with it."""

import ast
import json
import subprocess
import sys
from datetime import date
from importlib.util import resolve_name
from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host import bundle
from ansible_collections.slipway.k8s.plugins.module_utils._observe import OBSERVERS
from ansible_collections.slipway.k8s.plugins.plugin_utils._controller import store
from ansible_collections.slipway.k8s.plugins.plugin_utils._runtime import launching
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.module_specs import Declared

PLUGINS = Path(__file__).parents[3] / "plugins"
SPEC = {
    "text": {"type": "raw"},
    "count": {"type": "int", "default": 3},
    "token": {"no_log": True},
    "files": {"type": "list", "elements": "dict", "options": {"path": {"type": "path"}, "mode": {"default": "0600"}}},
}
ECHO = """
import os
from ..module_utils._entry import run_module
from ..module_utils._host.errors import SlipwayError

def echo(params, job):
    job.values.update(params=params, checks=job.check_mode)
    if params["text"] == "crash":
        raise KeyError("no " + params["token"])
    if params["text"] == "cwd":
        job.values["cwd"] = os.getcwd()
    if params["token"]:
        job.warnings.append("look at " + params["token"])
        raise SlipwayError("refused " + params["token"])

def main():
    run_module(echo, {})
"""


@pytest.fixture
def launch(tmp_path, monkeypatch):
    (tmp_path / "plugins/modules").mkdir(parents=True)
    (tmp_path / "plugins/modules/echo.py").write_text(ECHO)
    (tmp_path / "plugins/module_utils").symlink_to(PLUGINS / "module_utils")
    monkeypatch.setattr(launching, "_PLUGINS", tmp_path / "plugins")
    monkeypatch.setattr(launching, "declared_by", lambda _: Declared(SPEC, {}))
    monkeypatch.setattr(store, "_root", lambda: tmp_path / "store")

    def run(args, *, check_mode=False, first=""):
        prepared = launching.prepare("echo", args)
        given = {"_ansible_check_mode": check_mode, "_ansible_diff": False, "_ansible_no_syslog": True}
        script = (PLUGINS / "modules/_launcher.py").read_text()
        script = script.replace("<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>", json.dumps(prepared.arguments | given))
        script = script.replace('"/run/', f'"{tmp_path}/run/').replace('"/var/', f'"{tmp_path}/var/')
        # Without site-packages, and so without Ansible.
        done = subprocess.run(
            [sys.executable, "-S"], input=first + script, cwd=tmp_path, env={}, capture_output=True, text=True
        )
        assert not done.stderr
        return prepared.result(json.loads(done.stdout))

    return run


def test_arguments_arrive_converted_with_their_defaults_and_text_stays_text(launch):
    text = {'"""\\': ["syslog.LOG_USER", "é\n", date(2027, 1, 2)]}
    result = launch({"text": text, "count": "7", "files": [{"path": "/a"}]}, check_mode=True)
    assert result["checks"] is True
    assert result["params"] == {
        "text": {'"""\\': ["syslog.LOG_USER", "é\n", "2027-01-02"]},
        "count": 7,
        "token": None,
        "files": [{"path": "/a", "mode": "0600"}],
    }


def test_a_no_log_value_is_masked_in_a_failure_and_its_warnings(launch):
    result = launch({"token": "hunter2"})
    assert (result["failed"], result["msg"], result["warnings"]) == (True, "refused ********", ["look at ********"])
    assert "hunter2" not in json.dumps(result)


def test_a_crash_is_a_failure_that_names_its_cause(launch):
    result = launch({"text": "crash", "token": "hunter2"})
    assert (result["failed"], "KeyError: 'no ********'" in result["msg"]) == (True, True)
    assert "in echo" in result["msg"]


def test_a_working_directory_that_cannot_be_used_is_left(launch):
    gone = "import os; os.mkdir('gone'); os.chdir('gone'); os.rmdir('../gone')\n"
    assert launch({"text": "cwd"}, first=gone)["cwd"] == "/"


def test_only_a_host_that_has_our_files_keeps_bytecode(launch, tmp_path):
    launch({})
    assert not (tmp_path / "run").exists()
    (tmp_path / "var/lib/slipway/owned").mkdir(parents=True)
    launch({}, first="import os; os.umask(0)\n")
    assert [(tmp_path / "run/slipway" / name).stat().st_mode & 0o777 for name in ("", "bytecode")] == [0o755, 0o700]
    no_compiling = "def compile(*_): raise SystemExit('compiled')\n"
    assert launch({}, first=no_compiling)["params"]["count"] == 3


def test_bytecode_of_other_code_or_with_damage_is_not_used(launch, tmp_path):
    (tmp_path / "var/lib/slipway/owned").mkdir(parents=True)
    launch({})
    (tmp_path / "plugins/modules/echo.py").write_text(ECHO.replace("checks=", "cheque="))
    store.clear()
    assert "cheque" in launch({})
    for path in (tmp_path / "run/slipway/bytecode").iterdir():
        path.write_bytes(path.read_bytes()[:40])
    assert "cheque" in launch({})


def test_a_host_with_no_room_for_bytecode_works_without(launch, tmp_path):
    (tmp_path / "var/lib/slipway/owned").mkdir(parents=True)
    (tmp_path / "run").touch()
    assert launch({})["params"]["count"] == 3


def test_a_host_cannot_pass_on_what_ansible_takes_only_from_the_controller():
    sent = {"changed": True, "add_host": {"host_name": "a"}, "_ansible_no_log": False, "ansible_facts": {"a": 1}}
    discovered = {"ansible_facts": {"discovered_interpreter_python": "/usr/bin/python3"}}
    assert launching.Launch({}, set()).result({"launched": sent, **discovered}) == {"changed": True, **discovered}


def test_nothing_is_imported_from_the_working_directory(launch, tmp_path):
    for name in ("json", "zlib", "typing"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('shadowed')")
    assert launch({})["params"]["count"] == 3


@pytest.mark.parametrize(
    "args", [{"count": "x"}, {"typo": 1}, {"files": [{"path": "~/a"}]}, {"files": [{"path": "$A"}]}]
)
def test_what_only_ansible_on_the_host_can_judge_is_left_to_it(launch, args):
    assert launching.prepare("echo", args) is None


def needs_ansible(name, args):
    return [each for each, text in launching.sources_for(name, args).items() if "from ansible" in text]


def test_an_observation_never_needs_ansible_and_is_sent_only_the_observers_that_it_asks():
    assert not needs_ansible("host_info", {"subjects": OBSERVERS})
    sent = launching.sources_for("host_info", {"subjects": {"k3s": {}}})
    assert "slipway.module_utils._k3s.observe" in sent
    assert not [name for name in sent if "_kubeadm" in name or name.endswith(("_facts", "_arguments"))]


def test_staging_needs_ansible_only_to_download():
    assert not needs_ansible("stage_releases", {"releases": [{"source": "/a"}]})
    assert needs_ansible("stage_releases", {"releases": [{"source": "/a"}, {"url": "https://example.com/b"}]})


def parsed_imports(name, node):
    if isinstance(node, ast.ImportFrom) and node.level:
        origin = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
        yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))
    elif not (isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from () if isinstance(child, ast.expr) else parsed_imports(name, child)


def test_the_imports_of_every_file_are_found_as_the_parser_finds_them():
    for path in (*PLUGINS.glob("modules/*.py"), *PLUGINS.glob("module_utils/**/*.py")):
        name, text = ".".join(path.relative_to(PLUGINS.parent).with_suffix("").parts), path.read_text()
        assert set(bundle.imported_by(name, text, in_functions=True)) == set(parsed_imports(name, ast.parse(text))), (
            path
        )
        if path.name == "__init__.py":
            assert len(ast.parse(text).body) == 1, f"A script has {path} as an empty package."
