"""What is taken for another's etcd."""

from types import SimpleNamespace

from ansible_collections.slipway.k8s.plugins.module_utils._etcd import observe


def test_a_database_whose_log_lies_elsewhere_is_not_taken_for_an_empty_host(tmp_path, monkeypatch):
    monkeypatch.setattr(observe, "is_ours", lambda: False)
    monkeypatch.setattr(observe.systemd, "status", lambda unit: SimpleNamespace(exists=False))
    assert observe.observe(data_dir=str(tmp_path)) == {"foreign": False}
    (tmp_path / "member/snap").mkdir(parents=True)
    (tmp_path / "member/snap/db").touch()
    assert observe.observe(data_dir=str(tmp_path)) == {"foreign": True}
