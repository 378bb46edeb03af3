"""What host_info returns on a machine of the model. A subject that it does not know fails the test."""

from ansible_collections.slipway.k8s.plugins.module_utils._balancer import wanted as balancer
from ansible_collections.slipway.k8s.plugins.module_utils._host.wanted import UnitState
from ansible_collections.slipway.k8s.plugins.module_utils._kube.nodes import summary

from tests.unit.planner.clusters import empty
from tests.unit.safety.encryption import key_facts

# No machine of the model has any of these.
_ABSENT = ("addons", "settings", "vip", "other_kube_vips", "metallb", "built_in_network")


def survey(machine, name):
    if not (service := machine.services.get(name)):
        return UnitState()
    files = {item.path: item.fingerprint for item in service.items}
    # The kubelet runs whether or not its pods do.
    running = {"etcd": machine.runs_etcd, "k3s": machine.runs_node, "kubelet": machine.runs_node}.get(name, True)
    has_unit = bool(service.unit)
    return UnitState(
        files, files, active=has_unit and running, enabled=has_unit, interrupted=name in machine.unverified
    )


def _etcd_view(machine):
    healthy = machine.has_healthy_etcd
    # k3s lists them from the member's own store. Our client asks only a member that is healthy.
    listed = machine.data.etcd.members if healthy or (machine.is_k3s and machine.runs_etcd) else []
    members = [{"name": one.name, "address": one.machine.address, "learner": one.learner} for one in listed]
    view = {"running": machine.runs_etcd, "healthy": healthy, "members": members}
    if healthy:
        own = machine.data.member
        view["peers"] = [one.machine.address for one in listed if one is not own and own.reaches(one)]
    return view


def _nodes(cluster):
    def described(name, machine, role):
        is_there = machine.runs_node and machine.node.cluster is cluster and machine.node.name == name
        status = {
            "conditions": [{"type": "Ready", "status": "True" if is_there else "Unknown"}],
            "addresses": [{"type": "InternalIP", "address": machine.address}],
            "nodeInfo": {"kubeletVersion": machine.node.version if machine.node else ""},
        }
        labels = {"node-role.kubernetes.io/control-plane": ""} if role == "server" else {}
        return summary({"metadata": {"name": name, "labels": labels}, "status": status})

    return {name: described(name, *node) for name, node in cluster.nodes.items()}


def _k3s(world, machine, *, program, data_dir):
    absent = ("founding", "first_start_left", "selinux", "selinux_policy", "ostree", "boot_command_line")
    seen = {**dict.fromkeys(absent, False), "running": machine.is_k3s and machine.runs_node, "real_tools": []}
    node = machine.node
    if not machine.is_k3s:
        return {**seen, "member": None}
    if not machine.has_certificates:
        # Only a token that was read from the cluster names its CA.
        traces = {"role": "server", "cluster_id": "" if node.founder else node.cluster.identity}
        return {**seen, "member": None, "former": traces if machine.services["k3s"].unit else None}
    digests = {user: f"{user} {node.cluster.serial}" for user in ("server", "node")}
    member = {
        "role": node.role,
        "node_name": node.name,
        "datastore": "etcd" if node.role == "server" else "",
        "data_dir": data_dir,
        "fixed": {},
        "cluster_id": node.cluster.identity,
        "version": node.version,
        "node_ips": [machine.address],
        "joined_through": node.server,
        "digests": digests,
    }
    if node.role == "server":
        nodes = _nodes(node.cluster) if machine.serves and machine.has_kubectl else None
        seen["encryption"] = key_facts(machine)
        member["tombstone"] = machine.data.tombstone
        member.update(etcd=_etcd_view(machine), nodes=nodes, names=[], metallb_manifests=[], follows_cluster=True)
    return {**seen, "member": member}


def _credentials(cluster):
    return {"authority": f"etcd {cluster.serial}", "has_credentials": True, "certificates": []}


def _kubeadm(world, machine, *, server):
    seen = {**empty("s1")["observed"]["kubeadm"], "intent": machine.intent, "has_data": False}
    node = machine.node
    if not node or machine.is_k3s:
        return seen
    seen.update(cluster=node.cluster.identity, role=node.role, node_name=node.name, node_ips=[machine.address])
    seen.update(server=node.server, has_data=server and machine.embeds_etcd and bool(machine.data))
    if node.role != "server":
        return seen
    seen.update(version=node.version, encryption=key_facts(machine))
    if machine.embeds_etcd:
        seen["etcd"] = _etcd_view(machine)
        is_another = machine.has_healthy_etcd and machine.data.etcd is not node.cluster.etcd
        seen["lost_etcd"] = not machine.data or (is_another and machine.has_kubectl)
    elif server:
        seen["external_etcd"] = {"endpoints": node.etcd_endpoints, **_credentials(node.cluster)}
    if machine.serves and machine.has_kubectl:
        seen.update(serving=True, nodes=_nodes(node.cluster), applied=node.cluster.settings)
        seen["published_endpoints"] = node.cluster.etcd_endpoints
    return seen


def _etcd(world, machine, *, data_dir):
    if not machine.etcd_authority:
        return {"foreign": machine.embeds_etcd and not machine.is_k3s and bool(machine.data)}
    is_installed = bool(machine.etcd_name)
    return {
        "name": machine.etcd_name,
        "address": machine.address if is_installed else "",
        "data_dir": data_dir,
        "has_data": is_installed and bool(machine.data),
        "holds_kubernetes": is_installed and bool(machine.data) and machine.data.etcd.cluster.has_kubernetes,
        "holds_authority": True,
        "view": _etcd_view(machine) if is_installed else None,
        **_credentials(machine.etcd_authority),
    }


def _snapshots(world, machine, *, directory):
    archives = ((path, data) for path, data in machine.snapshots.items() if data.about)
    newest = {
        (data.about["identity"], data.about["kind"]): {
            **data.about,
            "path": path,
            "age": data.etcd.revision - data.revision,
        }
        for path, data in archives
    }
    return {"newest": list(newest.values()), "restore": None}


def local_balancer(world, machine, **_):
    text = unit.items[0].content if (unit := machine.services.get(balancer.NAME)) else ""
    return {"installed": True, "ports": balancer.ports_in(text), "servers": balancer.servers_in(text)}


_SUBJECTS = {
    "local_balancer": local_balancer,
    "k3s": _k3s,
    "kubeadm": _kubeadm,
    "etcd": _etcd,
    "snapshots": _snapshots,
    "expired": lambda world, machine, **_: [],
    "copies": lambda world, machine, **_: {},
    "node": lambda world, machine, **asked: {**asked, "swap": False, "firewall": None},
    "containerd": lambda world, machine, **_: {
        "unit_exists": "containerd" in machine.services,
        "foreign_version": "",
        "imported": [],
    },
    "admin_certificate": lambda world, machine, **_: {},
    "user_kubeconfig": lambda world, machine, **_: {"current": False, "servers": []},
    "endpoint_answers": lambda world, machine, *, url: bool(world.server_at(url)),
    "endpoint": lambda world, machine, *, url: {"answers": bool(world.server_at(url)), "version": ""},
}


def _listening(machine):
    is_server = machine.runs_node and machine.node.role == "server"
    return [22, *[10250] * machine.runs_node, *[6443] * is_server, *[2379, 2380] * machine.runs_etcd]


def host_info(world, machine, subjects):
    seen = {key: value for key, value in empty("s1")["observed"].items() if key not in _SUBJECTS}
    route = {"address": machine.address, "interface": "eth0"}
    return {
        **seen,
        "facts": {**seen["facts"], "nodename": machine.name, "default_ipv4": route},
        "addresses": {f"{machine.address}/24": "eth0"},
        "record": machine.record,
        "instance": machine.name,
        "machine_id": machine.name,
        "listening": _listening(machine),
        "services": {name: vars(survey(machine, name)) for name in machine.services},
        **{name: _SUBJECTS[name](world, machine, **asked) for name, asked in subjects.items() if name not in _ABSENT},
    }
