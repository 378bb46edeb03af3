import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host import state
from hypothesis import HealthCheck, settings

from tests.standins.systemd import Systemd

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("seeded")


@pytest.fixture
def host_state(tmp_path, monkeypatch):
    """Moves the host's state directory into the test's own."""
    monkeypatch.setattr(state, "ROOT", tmp_path / "state")
    return state.ROOT


@pytest.fixture
def fake_systemd(host_state, monkeypatch):
    return Systemd().install(monkeypatch)
