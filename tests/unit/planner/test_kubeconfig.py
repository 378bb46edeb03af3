import base64
import hashlib
from datetime import datetime, timedelta, timezone

import pytest
import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._kube import admin_certificate
from ansible_collections.slipway.k8s.plugins.plugin_utils._model.step import KubeconfigArgs
from ansible_collections.slipway.k8s.plugins.plugin_utils._runtime.kubeconfig_file import (
    check_destination,
    is_current,
    save,
)
from ansible_collections.slipway.k8s.plugins.plugin_utils._values.problems import Problems
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding

from tests.unit.planner.clusters import decided, empty, member

THEIRS = {
    "current-context": "work",
    "clusters": [{"name": "work", "cluster": {"server": "https://work"}}],
    "users": [{"name": "me", "user": {"token": "t"}}],
    "contexts": [{"name": "work", "context": {"cluster": "work", "user": "me"}}],
}


def destination_at(path, *, renewing=False):
    return KubeconfigArgs(source="", path=path, context="lab", server="https://lab", renewing=renewing)


def test_other_contexts_are_kept(tmp_path):
    path = tmp_path / "config"
    path.write_text(yaml.safe_dump(THEIRS))
    destination, admin = destination_at(path), yaml.safe_dump(THEIRS).encode()
    assert [save(destination, admin, check_mode=mode) for mode in (True, False, True, False)] == [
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


def test_the_users_proxy_is_kept(tmp_path):
    path, admin = tmp_path / "config", yaml.safe_dump(THEIRS).encode()
    save(destination_at(path), admin, check_mode=False)
    edited = yaml.safe_load(path.read_text())
    edited["clusters"][0]["cluster"]["proxy-url"] = "socks5://localhost:1080"
    path.write_text(yaml.safe_dump(edited))
    assert not save(destination_at(path), admin, check_mode=False)


def test_a_name_that_stands_for_another_cluster_is_refused(tmp_path):
    (tmp_path / "config").write_text(yaml.safe_dump(THEIRS))
    cluster = decided({"s1": member("s1")}, slipway_kubeconfig=f"{tmp_path}/config", slipway_cluster_name="work")[0]
    problems = Problems()
    check_destination(cluster, problems)
    assert "stands for another cluster, at https://work" in problems.errors.lines()[0]


def test_an_earlier_cluster_may_be_named_by_any_of_these_servers(tmp_path):
    earlier = {**THEIRS, "clusters": [{"name": "work", "cluster": {"server": "https://192.0.2.2:6443"}}]}
    (tmp_path / "config").write_text(yaml.safe_dump(earlier))
    seen = {name: empty(name) for name in ("s1", "s2", "s3")}
    cluster = decided(seen, slipway_kubeconfig=f"{tmp_path}/config", slipway_cluster_name="work")[0]
    problems = Problems()
    check_destination(cluster, problems)
    assert not problems.errors
    assert "stands for an earlier cluster" in problems.warnings.lines()[0]


def admin_kubeconfig(days, ca="Q0E="):
    key, name, now = Ed25519PrivateKey.generate(), x509.Name.from_rfc4514_string("CN=admin"), datetime.now(timezone.utc)
    builder = x509.CertificateBuilder().subject_name(name).issuer_name(name).public_key(key.public_key())
    certificate = builder.serial_number(1).not_valid_before(now).not_valid_after(now + timedelta(days)).sign(key, None)
    data = base64.b64encode(certificate.public_bytes(Encoding.PEM)).decode()
    user = {"client-certificate-data": data, "client-key-data": "S0VZ"}
    return yaml.safe_dump({"clusters": [{"cluster": {"certificate-authority-data": ca}}], "users": [{"user": user}]})


@pytest.mark.parametrize(
    ("kept", "offered", "ca", "replaced"),
    [(360, 365, "Q0E=", False), (100, 365, "Q0E=", True), (10, 20, "Q0E=", True), (365, 365, "TkVX", True)],
)
def test_another_servers_certificate_replaces_ours_only_if_it_is_better(tmp_path, kept, offered, ca, replaced):
    destination, new = destination_at(tmp_path / "config"), admin_kubeconfig(offered, ca)
    save(destination, admin_kubeconfig(kept), check_mode=False)
    assert save(destination, new, check_mode=False) == replaced
    assert (
        yaml.safe_load(destination["path"].read_text())["users"][-1]["user"] == yaml.safe_load(new)["users"][0]["user"]
    ) == replaced


@pytest.mark.parametrize("renewing", [False, True])
@pytest.mark.parametrize("ca", ["Q0E=", "TkVX"])
@pytest.mark.parametrize("kept", [None, 10, 100, 360, 370])
@pytest.mark.parametrize("edit", ["", "mode", "server", "key"])
def test_the_public_certificates_tell_whether_saving_would_change_anything(tmp_path, kept, ca, renewing, edit):
    destination, source = destination_at(tmp_path / "config", renewing=renewing), tmp_path / "admin.conf"
    source.write_text(admin_kubeconfig(365, ca))
    if kept:
        save(destination, admin_kubeconfig(kept), check_mode=False)
        before, after = {"server": ("//lab", "//old"), "key": ("client-key-data", "other")}.get(edit, ("", ""))
        destination["path"].write_text(destination["path"].read_text().replace(before, after))
        destination["path"].chmod(0o644 if edit == "mode" else 0o600)
    seen = admin_certificate.observe(kubeconfig=str(source))
    assert "S0VZ" not in seen.values()
    assert is_current(destination, seen) != save(destination, source.read_bytes(), check_mode=True)


def test_a_saved_kubeconfig_that_has_lost_its_key_is_not_current(tmp_path):
    destination, source = destination_at(tmp_path / "config"), tmp_path / "admin.conf"
    source.write_text(admin_kubeconfig(365))
    save(destination, source.read_bytes(), check_mode=False)
    seen = admin_certificate.observe(kubeconfig=str(source))
    assert is_current(destination, seen)
    destination["path"].write_text(destination["path"].read_text().replace("client-key-data: S0VZ", ""))
    assert not is_current(destination, seen)


def test_a_kubeconfig_without_certificates_is_always_read(tmp_path):
    destination, source = destination_at(tmp_path / "config"), tmp_path / "admin.conf"
    source.write_text(yaml.safe_dump(THEIRS))
    save(destination, source.read_bytes(), check_mode=False)
    assert not is_current(destination, admin_certificate.observe(kubeconfig=str(source)))


@pytest.mark.parametrize(("kept", "replaced"), [(360, True), (370, False)])
def test_a_renewal_takes_any_later_certificate(tmp_path, kept, replaced):
    destination = destination_at(tmp_path / "config", renewing=True)
    save(destination, admin_kubeconfig(kept), check_mode=False)
    new = admin_kubeconfig(365)
    assert [save(destination, new, check_mode=False) for _ in range(2)] == [replaced, False]


def test_the_context_of_an_earlier_cluster_is_kept_under_another_name(tmp_path):
    destination = destination_at(tmp_path / "config")
    save(destination, admin_kubeconfig(365, "T0xE"), check_mode=False)
    before = yaml.safe_load(destination["path"].read_text())
    new = admin_kubeconfig(365, "TkVX")
    assert [save(destination, new, check_mode=mode) for mode in (True, False, True, False)] == [
        True,
        True,
        False,
        False,
    ]
    saved, spare = yaml.safe_load(destination["path"].read_text()), f"lab-{hashlib.sha256(b'OLD').hexdigest()[:12]}"
    assert saved["contexts"] == [
        {"name": name, "context": {"cluster": name, "user": f"admin@{name}"}} for name in (spare, "lab")
    ]
    assert saved["clusters"][0] == {"name": spare, "cluster": before["clusters"][0]["cluster"]}
    assert saved["users"][0] == {"name": f"admin@{spare}", "user": before["users"][0]["user"]}
    assert (saved["current-context"], saved["clusters"][1]["cluster"]["certificate-authority-data"]) == ("lab", "TkVX")
