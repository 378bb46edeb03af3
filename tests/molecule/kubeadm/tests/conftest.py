import pytest
from ansible.utils.vars import merge_hash

SERVICES = "containerd kubelet etcd kube-apiserver"


@pytest.fixture
def pids(lab):
    """pids() is each node's process ids, by service.

    The controller manager and the scheduler exit by design when their API goes away, so they must be asked for.
    """

    def of(name, also):
        script = f"for name in {SERVICES} {' '.join(also)}; do echo $name $(pidof $name); done"
        return {line.split()[0]: line.split()[1:] for line in lab.exec(name, script).stdout.splitlines()}

    return lambda *also: {name: of(name, also) for name, node in lab.nodes.items() if node.kubernetes}


@pytest.fixture
def api_server_with(layout):
    """The variables that add settings to the scenario's own for the API server."""
    return lambda **settings: {
        "kubeadm_cluster_config": merge_hash(layout.vars["kubeadm_cluster_config"], {"apiServer": settings})
    }
