from ansible_collections.slipway.k8s.plugins.module_utils._kubeadm import layout, observe


def test_only_a_second_manifest_of_the_control_plane_is_stray(tmp_path, monkeypatch):
    monkeypatch.setattr(layout, "MANIFESTS", str(tmp_path))
    pods = {"etcd.yaml": "etcd", "etcd.yaml.bak": "etcd", ".etcd.yaml.swp": "etcd", "backup.yaml": "etcd-backup"}
    for name, pod in pods.items():
        (tmp_path / name).write_text(f"metadata:\n  name: {pod}\nspec:\n  containers:\n  - image: x\n    name: etcd\n")
    (tmp_path / "old").mkdir()
    assert observe._stray_manifests() == [str(tmp_path / "etcd.yaml.bak")]
