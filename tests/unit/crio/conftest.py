import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._crio.install import install
from ansible_collections.slipway.k8s.plugins.module_utils._crio.settings import Settings
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job

from tests.standins.crio.simulated import KUBELET, Node


@pytest.fixture
def node(tmp_path, fake_systemd, monkeypatch):
    # Nothing here has to survive a power cut, and waiting for the disk is most of the time.
    monkeypatch.setattr("os.fsync", lambda descriptor: None)
    return Node(tmp_path / "root", fake_systemd, monkeypatch)


@pytest.fixture
def converge(node):
    """Run crio_service with the bundle of a version, or with the OS's package if that is None."""

    def run(version="1.34.11", job=None, **options):
        job = job or Job()
        bundle = {"release": node.stage(version), "version": version, "bin_dir": str(node.bin_dir)} if version else {}
        install(Settings(**{"runtimes": [{"name": "runc"}], **bundle, **options}), job)
        return job

    return run


@pytest.fixture
def busy(node, converge):
    """A node on runc, with a kubelet, a CNI pod, and a pod on each network."""
    converge(default_runtime="runc")
    node.start_unit(KUBELET)
    node.run_pod("cni", host_network=True, labels={"cni": ""})
    node.run_pod("etcd", host_network=True)
    node.run_pod("web")
    node.events.clear()
    return node
