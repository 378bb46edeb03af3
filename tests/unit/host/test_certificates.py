from __future__ import annotations

import base64
import time
from pathlib import Path

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host import certificates
from cryptography.hazmat.primitives import serialization
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.certificates import DAY, certificate, serving, write


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 5 * 10**9), st.text("abc", min_size=1, max_size=60))
def test_the_expiry_is_read_in_both_of_its_encodings(expires_at: int, name: str) -> None:
    assert certificates.expiry_of(certificate(expires_at, name).public_bytes(serialization.Encoding.DER)) == expires_at


def test_a_kubeconfig_gives_its_client_certificate(tmp_path: Path) -> None:
    ca, client = (base64.b64encode(write(tmp_path / "pem", days=days).read_bytes()).decode() for days in (900, 9))
    (tmp_path / "conf").write_text(f"certificate-authority-data: {ca}\nclient-certificate-data: {client}\n")
    found = certificates.inspect("admin.conf", tmp_path / "conf")
    assert found
    assert found.seconds_left // DAY == 9


@pytest.mark.parametrize("body", ["", "AAAA", "MIIB", "not base64", "MAMwAQA="])
def test_what_is_no_certificate_is_not_reported(tmp_path: Path, body: str) -> None:
    (tmp_path / "crt").write_text(f"-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")
    assert certificates.inspect("x", tmp_path / "crt") is None
    assert certificates.inspect("x", tmp_path / "absent") is None


def test_an_expired_one_on_the_wire_counts_although_the_file_is_new(tmp_path: Path) -> None:
    with serving(write(tmp_path / "crt", days=-2)) as port:
        path = write(tmp_path / "crt", days=365)
        found = certificates.inspect("x", path, served=certificates.on_wire("127.0.0.1", port))
    assert found
    assert (found.stale, found.seconds_left // DAY) == (True, -2)


def test_the_probe_passes_only_when_the_file_is_served(tmp_path: Path) -> None:
    path = write(tmp_path / "crt", days=5)
    with serving(path) as port:
        assert certificates.unserved(path, "127.0.0.1", port) is None
    with serving(path) as port:
        assert certificates.unserved(write(path, days=6), "127.0.0.1", port)
    assert certificates.unserved(path, "127.0.0.1", port)


@pytest.mark.parametrize(("offset", "stale"), [(-5, True), (5, False)])
def test_a_reader_older_than_the_file_has_the_earlier_one(tmp_path: Path, offset: int, stale: bool) -> None:
    found = certificates.inspect("x", write(tmp_path / "crt", days=5), loaded_at=time.time() + offset)
    assert found
    assert found.stale is stale
