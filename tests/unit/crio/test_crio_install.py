import json
from pathlib import Path

import pytest
import tomllib
from ansible_collections.slipway.k8s.plugins.module_utils._crio import paths
from ansible_collections.slipway.k8s.plugins.module_utils._crio.teardown import teardown
from ansible_collections.slipway.k8s.plugins.module_utils._host import systemd
from ansible_collections.slipway.k8s.plugins.module_utils._host.converge import retire
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job

from tests.standins.crio.simulated import CRIO, KUBELET

REMAP = {"user": "containers", "subuid_start": 500000, "subuid_length": 9, "subgid_start": 600000, "subgid_length": 9}
EVERYTHING = {
    "registries": [{"prefix": "docker.io", "unqualified": True, "mirrors": [{"location": "mirror.example.com"}]}],
    "registry_auth": [{"registry": "mirror.example.com", "username": "puller", "password": "hunter2"}],
    "proxy": {"HTTPS_PROXY": "http://me:hunter2%40@proxy.example.com:3128"},
    "slice": "kube.slice",
    "remap": REMAP,
    "additional_mounts": ["/etc/pki:/etc/pki"],
}


def etc(node):
    return {path: path.read_text() for path in (node.root / "etc").rglob("*") if path.is_file()}


def runtime_setting(**settings):
    return {"crio": {"runtime": settings}}


def test_check_apply_check_apply(node, converge):
    predicted = converge(job=Job(check_mode=True), **EVERYTHING)
    assert (etc(node), node.units.starts) == ({}, [])
    assert converge(**EVERYTHING).diffs == predicted.diffs
    assert converge(job=Job(check_mode=True), **EVERYTHING).changes == converge(**EVERYTHING).changes == []
    assert node.units.starts == [CRIO]
    assert Path(paths.HOOKS_DIR).as_posix() in node.crio.running()["config"]["runtime"]["hooks_dir"]


def test_every_file_parses(node, converge):
    converge(**EVERYTHING)
    for path in (paths.CONFIG, paths.DEFAULT_RUNTIME, paths.REGISTRIES):
        assert tomllib.loads(Path(path).read_text())
    for path in (paths.AUTH, paths.OWN_POLICY):
        assert json.loads(Path(path).read_text())


def test_a_removed_setting_leaves_the_disk(node, converge):
    node.write(paths.SUBUID, "alice:100000:65536\n", 0o644)
    converge()
    before = etc(node)
    converge(**EVERYTHING)
    assert Path(paths.SUBUID).read_text() == "alice:100000:65536\ncontainers:500000:9\n"
    converge()
    assert (etc(node), node.units.starts) == (before, [CRIO] * 3)


def test_only_root_can_read_a_secret(node, converge):
    job = converge(**EVERYTHING)
    secrets = ("hunter2", "cHVsbGVyOmh1bnRlcjI")
    holders = [path for path, text in etc(node).items() if any(secret in text for secret in secrets)]
    assert [path.stat().st_mode & 0o777 for path in holders] == [0o600, 0o600]
    assert not any(secret in repr(job) + repr(converge()) for secret in secrets)


def test_credentials_alone_are_written_and_restart_the_daemon_under_its_pods(busy, converge):
    before = busy.processes()
    converge(default_runtime="runc", registry_auth=EVERYTHING["registry_auth"])
    assert busy.crio.running()["config"]["image"]["global_auth_file"] == paths.AUTH
    assert (busy.events.count(f"start {CRIO}"), busy.processes()) == (1, before)
    assert f"stop {KUBELET}" not in busy.events


def test_a_new_version_that_would_change_the_default_empties_the_node_first(node, converge):
    node.install_package("1.30.9")
    node.start_unit(CRIO)
    node.run_pod("web")
    with pytest.raises(SlipwayError, match=r"from runc .* to crun"):
        converge()
    assert etc(node) == {}

    node.events.clear()
    converge(runtime_switch=True, **EVERYTHING)
    assert node.events.index("crictl rmp") < node.events.index(f"stop {CRIO}")
    assert (node.events.count(f"start {CRIO}"), node.crio.running()["version"]) == (1, "1.34.11")
    assert list(node.processes()) == [1]


def test_a_runtime_that_only_moves_keeps_its_pods(node, converge):
    node.install_package("1.30.9")
    node.start_unit(CRIO)
    node.run_pod("web")
    assert not converge(default_runtime="runc").values["switched"]
    assert node.pod_names() == ["web"]


def test_a_package_upgraded_under_the_daemon(node, converge):
    node.install_package("1.34.1")
    converge(None)
    node.install_package("1.34.2")
    assert converge(None).changes == [f"restart {CRIO}: 1.34.1 runs, but 1.34.2 is installed"]
    assert node.crio.running()["version"] == "1.34.2"


def test_cut_off_between_the_program_and_the_restart(node, converge, monkeypatch):
    converge("1.34.1")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(systemd, "reload_units", lambda: (_ for _ in ()).throw(KeyboardInterrupt))
        converge("1.34.2")
    assert (node.program.read_text(), node.crio.running()["version"]) == ("1.34.2", "1.34.1")
    converge("1.34.2")
    assert node.crio.running()["version"] == "1.34.2"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"config": runtime_setting(log_level="loud")}, "not a valid logrus Level"),
        ({"config": runtime_setting(default_capabilities=["FLY"])}, "invalid capabilities"),
        ({"runtimes": [{"name": "runc"}, {"name": "youki"}]}, "youki needs the binary youki"),
        ({"config": {"crio": {"root": "/data"}}}, "root changes from /var/lib/containers/storage to /data"),
        ({"config": runtime_setting(cgroup_manager="cgroupfs")}, "cgroup_manager changes"),
        ({"runtimes": [{"name": "runc", "root": "/run/other"}]}, r"to runc \(/run/other\)"),
    ],
)
def test_refused_before_anything_changes(busy, converge, options, message):
    before = etc(busy)
    with pytest.raises(SlipwayError, match=message):
        converge(default_runtime="runc", **EVERYTHING, **options)
    assert (etc(busy), f"stop {CRIO}" in busy.events) == (before, False)


def test_a_runtime_that_pods_use_cannot_just_go(node, converge):
    converge()
    node.run_pod("special", handler="runc")
    with pytest.raises(SlipwayError, match="the runtime runc goes"):
        converge(runtimes=[])


def test_a_runtime_that_the_daemon_drops_is_noticed_and_undone(busy, converge):
    before = etc(busy)
    runtimes = [{"name": "runc"}, {"name": "crun", "allowed_annotations": ["nonsense"]}]
    with pytest.raises(SlipwayError, match=r"(?s)ignores the runtime crun.*previous files are back, and crio runs"):
        converge("1.34.12", default_runtime="runc", runtimes=runtimes, **EVERYTHING)
    assert (etc(busy), busy.crio.running()["version"], len(busy.pod_names())) == (before, "1.34.11", 3)


def test_a_daemon_that_is_down_is_repaired_under_its_pods(busy, converge):
    busy.run_pod("special", handler="crun")
    busy.write(paths.CONFIG, "broken [", 0o644)
    busy.stop_unit(CRIO)
    converge(default_runtime="runc")
    assert (busy.default_runtime, len(busy.pod_names())) == ("runc", 4)


def test_the_hosts_own_files_are_left_alone(node, converge):
    theirs = {
        paths.SHARED_POLICY: '{"default": [{"type": "reject"}]}',
        paths.CRICTL_CONFIG: "debug: true\n",
        paths.SUBUID: "containers:500000:9\n",
        paths.STORAGE_CONFIG: '[storage]\ngraphroot = "/data" # big\n[storage.options.overlay]\nmountopt = "nodev"\n',
    }
    for path, text in theirs.items():
        node.write(path, text, 0o644)
    converge(remap=REMAP)
    converge()
    assert {path: Path(path).read_text() for path in theirs} == theirs
    config = node.crio.running()["config"]
    assert (config["root"], "storage_option" in config, "signature_policy" in config["image"]) == (
        "/data",
        False,
        False,
    )


def test_id_ranges_that_overlap_are_refused(node, converge):
    node.write(paths.SUBGID, "alice:590000:65536\n")
    with pytest.raises(SlipwayError, match="overlap those of alice"):
        converge(remap=REMAP)


def test_rhel_under_ostree(node, converge):
    node.write(paths.OS_RELEASE, 'ID="rocky"\nID_LIKE="rhel centos fedora"\n')
    node.write(paths.OSTREE_MARK)
    node.write(paths.MOUNTS, "/mine:/mine\n", 0o644)
    converge()
    assert Path(paths.MOUNTS).read_text() == "/mine:/mine\n/usr/share/rhel/secrets:/run/secrets\n"
    assert (Path(paths.OSTREE_LIBEXEC_DIR, "crun").exists(), Path(paths.LIBEXEC_DIR).exists()) == (True, False)


def test_amazon_linux_loses_only_dockers_repository(node, converge):
    text = (
        "[amzn2extra-docker-source]\nenabled = 1\n\n[amzn2extra-docker]\nname = x\nenabled = {}\n\n[b]\nenabled = 1\n"
    )
    node.write(paths.AMAZON_EXTRAS, text.format(1), 0o644)
    converge()
    assert Path(paths.AMAZON_EXTRAS).read_text() == text.format(0)
    assert converge().changes == []


def test_an_os_without_crio_is_named(node, converge):
    with pytest.raises(SlipwayError, match="The OS provides no CRI-O"):
        converge(None)


def test_reset_takes_everything_back(node, converge):
    node.write(paths.AMAZON_EXTRAS, "[amzn2extra-docker]\nenabled=1\n", 0o644)
    node.write(paths.SUBUID, "alice:100000:65536\n", 0o644)
    before = etc(node)
    converge(**EVERYTHING)
    node.run_pod("web")
    teardown(Job())
    retire("crio", Job())
    assert (etc(node), list(node.processes()), node.program) == (before, [1], None)
