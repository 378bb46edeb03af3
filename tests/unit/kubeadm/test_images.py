"""What is taken out of a control plane's turn: pulling its images, installing, and a wait that could show nothing."""

from dataclasses import asdict, replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._containerd import service as containerd
from ansible_collections.slipway.k8s.plugins.module_utils._containerd import wanted
from ansible_collections.slipway.k8s.plugins.module_utils._host import staging, systemd
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._host.wanted import File, UnitState
from ansible_collections.slipway.k8s.plugins.module_utils._kubeadm import images

from tests.standins.systemd import STOPPED
from tests.unit.planner.clusters import decided, empty, member

THREE = ("s1", "s2", "s3")


def pulling(observations, **variables):
    _, plan, errors = decided(observations, **variables)
    assert not errors
    return [(phase, hosts) for phase, hosts in plan.batches() if phase in ("images", "bootstrap", "servers")][:1]


def test_control_planes_pull_together_before_the_first_turn_of_a_build_or_an_upgrade():
    members = {name: member(name, voters=THREE, nodes=["w1"], version="v1.33.4") for name in (*THREE, "w1")}
    assert pulling(members, kubeadm_version="v1.34.3") == [("images", [*THREE])]
    assert pulling({name: empty(name) for name in (*THREE, "w1")}) == [("images", [*THREE])]


def test_nothing_is_pulled_ahead_where_that_gains_nothing():
    assert pulling({"s1": empty("s1")}) == [("bootstrap", ["s1"])]
    from_archives = pulling({name: empty(name) for name in THREE}, containerd_image_archives=["/images.tar"])
    assert from_archives == [("bootstrap", ["s1"])]
    assert pulling({name: member(name, voters=THREE) for name in THREE})[0][0] == "servers"


def ahead(observations):
    _, plan, errors = decided(observations, kubeadm_cni="bridge")
    assert not errors
    tasks = {name: {step.task for step in steps} for name, steps in plan.of("stage").items()}
    assert all(("kubeadm.install" in each) == ("kubeadm.bridge" in each) for each in tasks.values())
    return [name for name, each in tasks.items() if "kubeadm.install" in each]


def test_empty_hosts_install_together_where_they_would_otherwise_take_turns():
    assert ahead({name: empty(name) for name in (*THREE, "w1")}) == [*THREE, "w1"]
    assert ahead({"s1": member("s1"), "s2": empty("s2"), "w1": empty("w1")}) == ["s2", "w1"]
    assert ahead({"s1": member("s1"), "w1": empty("w1"), "w2": empty("w2")}) == []
    assert ahead({"s1": empty("s1")}) == []


def test_a_host_is_prepared_before_it_gets_the_programs():
    tasks = [step.task for step in decided({name: empty(name) for name in THREE})[1].of("stage")["s2"]]
    assert tasks[-3:] == ["node.prepare", "containerd.install", "kubeadm.install"]


def test_the_bridge_of_a_first_run_that_failed_goes_if_another_network_is_chosen():
    hosts = {name: empty(name) for name in THREE}
    hosts["s2"]["observed"]["services"] = {"bridge-network": asdict(UnitState(active=True, enabled=True))}
    plan = decided(hosts, kubeadm_cni="flannel")[1]
    tasks = {name: [step.task for step in plan.steps_on(name)] for name in THREE}
    assert [name for name in THREE if "kubeadm.remove_bridge" in tasks[name]] == ["s2"]
    assert tasks["s2"].index("kubeadm.remove_bridge") < tasks["s2"].index("kubeadm.start")


@pytest.mark.parametrize(
    ("state", "log", "warned"),
    [
        ("active", "\t[WARNING Port-6443]: Port 6443 is in use", ""),
        ("active", "\t[WARNING ImagePull]: failed to pull image etcd", "failed to pull image etcd"),
        ("failed", "exec format error", "exec format error"),
    ],
)
def test_the_staged_kubeadm_pulls_and_a_failure_only_warns(fake_systemd, monkeypatch, tmp_path, state, log, warned):
    release, commands = "kubeadm-v1.34.3-amd64", []
    staging.directory_of(release).mkdir(parents=True)
    (staging.directory_of(release) / "kubeadm").touch()

    def start(unit, argv, properties):
        commands.append(argv)
        fake_systemd.units[unit] = replace(STOPPED, state=state, substate="exited" if state == "active" else state)

    monkeypatch.setattr(systemd, "start_transient", start)
    monkeypatch.setattr(systemd, "journal", lambda *_, **__: log)
    monkeypatch.setattr(images, "CONFIG", str(tmp_path / "images.yaml"))
    params = {"release": release, "node_name": "s1", "node_ip": "192.0.2.1", "cri_socket": "x", "cluster_config": {}}
    images.pull(params, Job(check_mode=True))
    images.pull(params, job := Job())
    assert [argv[:4] for argv in commands] == [
        [f"{staging.directory_of(release)}/kubeadm", "init", "phase", "preflight"]
    ]
    assert [warned in warning for warning in job.warnings] == [True] * bool(warned)
    assert not (tmp_path / "images.yaml").exists()


@pytest.mark.parametrize("version", ["1.7.24", "2.1.4"])
@pytest.mark.parametrize(
    ("change", "waits"),
    [
        ({"pause_image": "r.example/pause:3.10.1"}, False),
        ({"pause_image": "r.example/pause:3.10.1", "config": {"root": "/data"}}, True),
        ({"config": {"root": "/data"}}, True),
    ],
)
def test_only_a_new_pause_image_skips_the_kubelets_look(fake_systemd, monkeypatch, tmp_path, version, change, waits):
    whole, looks = wanted.service, []

    def config_alone(params):
        unit = whole(params)
        return replace(unit, items=tuple(each for each in unit.items if isinstance(each, File))[:1])

    monkeypatch.setattr(wanted, "CONFIG", str(tmp_path / "slipway.toml"))
    monkeypatch.setattr(wanted, "service", config_alone)
    monkeypatch.setattr(containerd, "_probe", lambda since: None)
    monkeypatch.setattr(containerd, "archives_to_import", lambda paths: [])
    monkeypatch.setattr(containerd, "staying_ready", lambda job: lambda since: looks.append(since))
    params = {"version": version, "runc_version": "1.3.0", "architecture": "amd64", "static": False, "config": {}}
    params |= {"pause_image": "r.example/pause:3.10", "environment": {}, "registry_hosts": {}}
    params |= {"only_images": False, "image_archives": []}
    containerd.run_containerd(params, Job())
    looks.clear()
    containerd.run_containerd(params | change, Job())
    assert (len(fake_systemd.starts), bool(looks)) == (2, waits)
