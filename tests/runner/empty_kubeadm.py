"""Empty hosts for kubeadm, in check mode. Their diffs come from the real units, and are shown by the real code."""

from __future__ import annotations

import time

from ansible_collections.slipway.k8s.plugins.module_utils._containerd import wanted as containerd
from ansible_collections.slipway.k8s.plugins.module_utils._host import converge, managed_files
from ansible_collections.slipway.k8s.plugins.module_utils._host.job import Job
from ansible_collections.slipway.k8s.plugins.module_utils._host.wanted import ManagedUnit, UnitState, differences
from ansible_collections.slipway.k8s.plugins.module_utils._kube import approver
from ansible_collections.slipway.k8s.plugins.module_utils._kubeadm import schedule
from ansible_collections.slipway.k8s.plugins.module_utils._kubeadm import wanted as kubeadm
from ansible_collections.slipway.k8s.plugins.module_utils._node import wanted as node
from ansible_collections.slipway.k8s.plugins.module_utils._renewal import kubeadm as renewal

from tests.runner.hosts import Cluster, Host, Json
from tests.unit.planner.clusters import empty

_UNITS = {
    "node_setup": lambda args: node.services(args),
    "containerd_service": lambda args: [containerd.service(args)],
    "kubeadm_node": kubeadm.services,
    "kubeadm_certificate_timer": lambda args: [renewal.service(args)],
    "kubeadm_snapshot_timer": lambda args: [schedule.service(args)],
    "kubelet_approval_timer": lambda args: [approver.service(args)],
    "host_files": lambda args: [ManagedUnit("files", tuple(map(managed_files.item_of, args["files"])))],
    "kubeadm_encryption": lambda args: [],
}


class EmptyKubeadm(Cluster):
    groups = ("kube_control_plane", "kube_node")

    def answer(self, host: Host, module: str, args: Json) -> Json:
        assert args["_ansible_check_mode"]
        if module == "host_info":
            seen = {**empty(host.name)["observed"], "hold": None, "record": None}
            return {"host": self._host_info(host, {"subjects": {}})["host"] | seen | {"time": time.time()}}
        if args.get("only_install"):
            return {}
        options = {key: value for key, value in args.items() if not key.startswith("_") and key != "progress"}
        job = Job(check_mode=True)
        if module == "node_setup":
            for reason in node.pending(options, empty(host.name)["observed"]["node"]):
                job.change(reason, **({"before": "0\n", "after": "1\n"} if reason.startswith("set ") else {}))
        for unit in _UNITS[module](options):
            converge.report(unit, differences(unit, UnitState()), UnitState(), job, read=lambda path: None)
        return {"changed": True, "changes": job.changes or ["as scripted"], "diff": job.diffs}
