"""In order: a look, a start that fails, a run that is cut off, the adoption, and a run with nothing to do."""

from types import SimpleNamespace

import pytest

from tests.lab.evidence import CUTTING_SYSTEMCTL, exposures, file_listing
from tests.molecule.k3s_adoption.their_cluster import OLD_UNITS, SECRETS, SERVERS, TheirCluster

STATES = "systemctl list-unit-files --no-legend 'k3s*' | cut -d' ' -f1 | xargs -I% sh -c '{}'".format(
    "echo % $(systemctl is-enabled %) $(systemctl is-active %)"
)


@pytest.fixture(scope="module")
def cluster(lab):
    cluster = TheirCluster(lab)
    cluster.build()
    return cluster


@pytest.fixture(scope="module", autouse=True)
def before(cluster):
    pod = cluster.sh("tim-agent", "pgrep --exact sleep")
    return SimpleNamespace(identity=cluster.identity(), objects=cluster.objects(), pod=pod)


def test_check_mode_shows_the_change_and_makes_none(lab, play, cluster):
    def state():
        return cluster.pids(), cluster.on_each(lambda host: file_listing(lab, host))

    untouched = state()
    run = play("site.yml", "--check", "--diff", "--limit=k3s-io,tim-agent")
    assert state() == untouched
    said = " ".join(run.output.split())
    assert "take over from k3s-node.service" in said
    assert "remove /etc/rancher/k3s/config.yaml" in said
    assert '+ - "max-pods=60"' in said
    assert "left to the DaemonSet kube-system/kube-vip-ds" in said
    assert not [secret for secret in SECRETS if secret in run.output]


def test_a_start_that_fails_goes_back_to_the_old_unit(play, cluster):
    unusable = {"k3s_agent_config": {"kubelet-arg": "no-such-flag=1"}}
    run = play("site.yml", "--limit=tim-agent", variables=unusable, check=False)
    assert "The previous files are back, and k3s runs with them" in run.output
    assert cluster.sh("tim-agent", STATES) == "k3s-node.service enabled active"
    assert cluster.sh("tim-agent", "find /etc/rancher/k3s -type f") == ""


def test_a_run_is_cut_off_when_the_old_files_are_gone_and_the_old_process_is_not(lab, play, cluster):
    lab.exec("k3s-io", "cat >/usr/local/sbin/systemctl && chmod +x /usr/local/sbin/systemctl", input=CUTTING_SYSTEMCTL)
    pids = cluster.pids()
    assert play("site.yml", "--limit=k3s-io", check=False).recap["k3s-io"]["failed"] == 1
    assert cluster.pids() == pids
    cluster.sh("k3s-io", "test ! -e /etc/rancher/k3s/config.yaml")


def test_the_next_run_adopts_every_host_one_server_at_a_time(lab, play, cluster):
    pids = cluster.pids()
    with cluster.readiness() as samples:
        run = play("site.yml", "-vvv", "--diff")
    print(f"adoption: {run.seconds:.0f} s, {len(samples)} samples, fewest ready {min(samples)}")
    assert min(samples) == 2
    assert set(cluster.pids().items()).isdisjoint(pids.items())
    assert cluster.on_each(lambda host: cluster.sh(host, STATES)) == {
        host: f"{'k3s' if host in SERVERS else 'k3s-agent'}.service enabled active" for host in OLD_UNITS
    }
    assert not [secret for secret in SECRETS if secret in run.output]
    assert not any(cluster.on_each(lambda host: exposures(lab, host, SECRETS)).values())


def test_it_is_the_same_cluster_with_the_same_objects(cluster, before):
    assert cluster.identity() == before.identity
    objects = cluster.objects()
    # A pool of the inventory gets an advertisement of its own.
    assert objects.pop(("L2Advertisement", "first-pool"))
    assert objects == before.objects
    assert before.pod in cluster.sh("tim-agent", "pgrep --exact sleep").split()


def test_the_settings_that_no_object_shows_are_kept_too(cluster):
    pids = cluster.pids()
    assert "HTTPS_PROXY=http://shop:proxy-staple@" in cluster.sh("tim", f"cat /proc/{pids['tim']}/environ")
    assert "GOGC=50" in cluster.sh("xan-agent", f"cat /proc/{pids['xan-agent']}/environ")
    assert cluster.sh("xan-agent", f"ps -o ni= -p {pids['xan-agent']}") == "3"
    assert cluster.sh("script", "stat --format=%a /etc/rancher/k3s/k3s.yaml") == "640"
    for host in SERVERS:
        assert "10.52.0.0/16" in cluster.sh(host, "cat /etc/rancher/k3s/config.yaml.d/50-slipway.yaml")


def test_a_second_run_changes_nothing(play, cluster):
    pids = cluster.pids()
    run = play()
    print(f"second run: {run.seconds:.0f} s, {run.executions}")
    assert (run.changed, cluster.pids()) == (0, pids)
    assert not any("k3s_init" in executions for executions in run.executions.values())
