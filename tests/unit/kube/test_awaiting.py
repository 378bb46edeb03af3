import pytest
from ansible_collections.slipway.k8s.plugins.module_utils._host.errors import DeadlineError
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._host.waits import Clock
from ansible_collections.slipway.k8s.plugins.module_utils._kube.kubectl import Kubectl
from ansible_collections.slipway.k8s.plugins.module_utils._kube.upkeep import await_nodes


def test_with_no_node_to_wait_for_the_api_must_still_answer(tmp_path):
    kubectl = tmp_path / "kubectl"
    kubectl.write_text("#!/bin/sh\necho 'dial tcp 192.0.2.10:6443: connect: connection refused' >&2; exit 1\n")
    kubectl.chmod(0o755)
    with pytest.raises(DeadlineError, match="connection refused"):
        await_nodes(Kubectl([str(kubectl)], "/dev/null"), [], Job(clock=Clock(0)), ready=True)
