import hashlib
from dataclasses import replace

import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import SlipwayError
from ansible_collections.slipway.k8s.plugins.plugin_utils._downloads import Artifact, Cache, published_checksum

DIGEST = hashlib.sha256(b"program").hexdigest()


@pytest.fixture
def artifact(tmp_path):
    (tmp_path / "tool").write_bytes(b"program")
    (tmp_path / "sums").write_text(f"{'0' * 64}  tool-extras\n{DIGEST} *dist/tool\n")
    return Artifact("tool-1-amd64", f"file://{tmp_path}/tool", f"file://{tmp_path}/sums")


def test_checksum_files():
    assert published_checksum(f"{DIGEST.upper()}\n", "x") == DIGEST
    assert published_checksum("<html>Not found</html>", "x") is None


def test_a_cached_file_needs_no_request(artifact, tmp_path):
    fetched = Cache(tmp_path / "cache").fetch(artifact)
    assert fetched[1] == DIGEST
    assert Cache(tmp_path / "cache", offline=True).fetch(artifact) == fetched


def test_a_damaged_cache_is_repaired_or_refused(artifact, tmp_path):
    path, _ = Cache(tmp_path / "cache").fetch(artifact)
    path.write_bytes(b"prog")
    with pytest.raises(SlipwayError, match="slipway_offline"):
        Cache(tmp_path / "cache", offline=True).fetch(artifact)
    assert Cache(tmp_path / "cache").fetch(artifact)[0].read_bytes() == b"program"


def test_a_pinned_checksum_wins_and_a_mismatch_is_not_kept(artifact, tmp_path):
    cache = Cache(tmp_path / "cache")
    with pytest.raises(SlipwayError, match="should have 111"):
        cache.fetch(replace(artifact, sha256="1" * 64))
    assert not cache.path_of(artifact).exists()
