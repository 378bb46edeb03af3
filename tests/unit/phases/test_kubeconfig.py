import yaml
from ansible_collections.slipway.k8s.plugins.plugin_utils._kubeconfig import Destination, check_destination
from ansible_collections.slipway.k8s.plugins.plugin_utils._problems import Problems

from tests.unit.phases.clusters import decided, member

THEIRS = {
    "current-context": "work",
    "clusters": [{"name": "work", "cluster": {"server": "https://work"}}],
    "users": [{"name": "me", "user": {"token": "t"}}],
    "contexts": [{"name": "work", "context": {"cluster": "work", "user": "me"}}],
}


def test_other_contexts_are_kept(tmp_path):
    path = tmp_path / "config"
    path.write_text(yaml.safe_dump(THEIRS))
    destination, admin = Destination("", path, "lab", "https://lab"), yaml.safe_dump(THEIRS).encode()
    assert [destination.save(admin, check_mode=mode) for mode in (True, False, True, False)] == [
        True,
        True,
        False,
        False,
    ]
    saved = yaml.safe_load(path.read_text())
    assert saved["current-context"] == "work"
    assert all(saved[section][0] == THEIRS[section][0] for section in ("clusters", "users", "contexts"))
    assert saved["clusters"][1] == {"name": "lab", "cluster": {"server": "https://lab"}}
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_name_that_stands_for_another_cluster_is_refused(tmp_path):
    (tmp_path / "config").write_text(yaml.safe_dump(THEIRS))
    cluster = decided({"s1": member("s1")}, slipway_kubeconfig=f"{tmp_path}/config", slipway_cluster_name="work")[0]
    problems = Problems()
    check_destination(cluster, problems)
    assert "stands for another cluster, at https://work" in problems.errors.lines()[0]
