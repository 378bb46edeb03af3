"""The login user's kubeconfig, read by the real kubectl."""

import pwd
import shutil
import tempfile
from pathlib import Path

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._host import state
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._kube import user_config

from tests.lab.programs import program

UID = 54321
ADMIN = """
clusters: [{name: default, cluster: {server: "https://127.0.0.1:6443", certificate-authority-data: Q0E=}}]
users:
- name: default
  user:
    client-certificate-data: Q0VSVA==
    client-key-data: S0VZ
"""
THEIRS = """
clusters: [{name: work, cluster: {server: "https://work.example.com"}}]
contexts: [{name: work, context: {cluster: work, user: me}}]
users: [{name: me, user: {client-key: keys/me.pem, token: theirs}}]
current-context: work
"""


@pytest.fixture
def config(tmp_path, monkeypatch):
    """The path of a made-up user's kubeconfig. pytest's own directories are closed to them."""
    monkeypatch.setattr(state, "ROOT", tmp_path / "state")
    with tempfile.TemporaryDirectory() as home:
        shutil.chown(home, UID, UID)
        monkeypatch.setattr(pwd, "getpwnam", lambda name: pwd.struct_passwd((name, "", UID, UID, "", home, "")))
        yield Path(home, ".kube/config")


@pytest.fixture
def ensure(tmp_path):
    (tmp_path / "admin").write_text(ADMIN)
    params = {"kubectl": [str(program("kubectl"))], "kubeconfig": str(tmp_path / "admin"), "state": "present"}

    def run(check_mode=False):
        job = Job(check_mode)
        user_config.ensure({**params, "name": "home", "server": "https://192.0.2.1:6443", "user": "ada"}, job)
        return job.changes

    return run


def give(config, text):
    config.parent.mkdir()
    config.write_text(text)
    for path in (config.parent, config):
        shutil.chown(path, UID, UID)


def test_check_apply_check_apply_and_reset(config, ensure, tmp_path):
    assert ensure(check_mode=True) != [] == list(config.parents[1].iterdir())
    assert ensure() != [] == ensure(check_mode=True) == ensure()
    assert (config.stat().st_uid, config.stat().st_mode & 0o777) == (UID, 0o600)
    seen = user_config.observe(user="ada", name="home", kubeconfig=str(tmp_path / "admin"))
    assert seen == {"current": True, "servers": ["https://192.0.2.1:6443"]}
    user_config.teardown(Job())
    assert not config.exists()


def test_their_contexts_outlast_ours(config, ensure):
    give(config, THEIRS)
    ensure()
    assert [context["name"] for context in yaml.safe_load(config.read_text())["contexts"]] == ["work", "home"]
    assert ensure() == []
    user_config.teardown(Job())
    assert yaml.safe_load(THEIRS).items() <= yaml.safe_load(config.read_text()).items()


def test_a_damaged_file_is_left_alone(config, ensure):
    give(config, "clusters: [")
    with pytest.raises(SlipwayError, match="left alone"):
        ensure()
    assert config.read_text() == "clusters: ["
