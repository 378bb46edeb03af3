DOCUMENTATION = r"""
module: kubeadm_node
short_description: Bootstrap, join, upgrade or reconfigure one kubeadm node
extends_documentation_fragment: slipway.k8s._step
"""

from ..module_utils._entry import run_module
from ..module_utils._host import managed_files
from ..module_utils._kubeadm.node import bring_up, install


def main() -> None:
    words = {"type": "list", "elements": "str", "default": []}
    join = {"token": {"no_log": True}, "ca_hash": {}, "certificate_key": {"no_log": True}}
    spec = {
        "role": {"choices": ["server", "agent"], "required": True},
        "cluster_name": {},
        # An empty host bootstraps a new cluster. A member ignores this, and `join` too.
        "found": {"type": "bool", "default": False},
        "join": {"type": "dict", "options": join},
        "version": {"required": True},
        "cni_plugins_version": {"required": True},
        # Without one, the node gets no crictl.
        "crictl_version": {"default": ""},
        "architecture": {"required": True},
        "node_name": {"required": True},
        "node_ips": {"type": "list", "elements": "str", "required": True},
        "taints": words,
        "endpoint": {"required": True},
        "runtime_unit": {"default": "containerd.service"},
        "kubelet_config": {
            "type": "dict",
            "default": {"containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock"},
        },
        "kubelet_args": {"type": "dict", "default": {}},
        "cluster_config": {"type": "dict", "default": {}},
        "proxy_config": {"type": "dict", "default": {}},
        # The text of each by its file's name.
        "patches": {"type": "dict", "default": {}},
        "files": {"type": "list", "elements": "dict", "options": managed_files.ARGUMENT_SPEC, "default": []},
        "directories": words,
        # Only root can read the kubelet's unit and configuration; and etcd's data belongs to a user of its name.
        "private_files": {"type": "bool", "default": False},
        "etcd_user": {"type": "bool", "default": False},
        # The kubelet has a foreign unit. That stays, and a drop-in makes it start our kubelet.
        "their_unit": {"type": "bool", "default": False},
        "unit_style": {"choices": ["kubeadm", "kubespray"], "default": "kubeadm"},
        # A kubeconfig that names the host's own loopback address stays so, whatever `endpoint` is.
        "keep_loopback": {"type": "bool", "default": False},
        "inherited": {"type": "dict", "default": {}},
        # These must stay in the API's certificate, because nodes still use them.
        "keep_names": words,
        "ignore_preflight_errors": words,
        # After a restore, the first server keeps its CoreDNS, and a worker restarts.
        "restored": {"type": "bool", "default": False},
        # An empty host gets the programs, and is left for a later call to start.
        "only_install": {"type": "bool", "default": False},
        "wait_for_ready": {"type": "bool", "default": True},
    }
    run_module(lambda params, job: (install if params["only_install"] else bring_up)(params, job), spec, timeout=600)


if __name__ == "__main__":
    main()
