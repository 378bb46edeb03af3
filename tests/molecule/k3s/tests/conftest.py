import pytest

from tests.molecule.k3s_cluster import Cluster


@pytest.fixture
def cluster(lab, layout, kubectl):
    cluster = Cluster(lab, layout, kubectl, node_names=("a.site1", "a.site2", "one", "server-three", "two"))
    cluster.inventory()
    return cluster
