"""The cluster that the other files work on."""

from tests.standins.k3s.release import OLDER_VERSION


def test_it_starts_a_minor_version_behind(cluster):
    versions = {node["status"]["nodeInfo"]["kubeletVersion"] for node in cluster.get("nodes")["items"]}
    assert (cluster.ready(), versions) == (cluster.node_names, {OLDER_VERSION})
    assert cluster.voters("s1") == list(cluster.servers)
