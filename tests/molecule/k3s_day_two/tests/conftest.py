import pytest

from tests.molecule.k3s_cluster import Cluster
from tests.standins.k3s.release import OLDER_VERSION


@pytest.fixture
def cluster(lab, layout, kubectl, play):
    """The cluster, with all its hosts in the inventory. The first test to ask builds it, at the older version."""
    cluster = Cluster(lab, layout, kubectl)
    cluster.inventory()
    if not lab.kubeconfig.exists():
        play(variables={"k3s_version": OLDER_VERSION})
    return cluster
