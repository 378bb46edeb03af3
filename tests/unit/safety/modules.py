"""What our modules do to the model.

Each is a generator that yields wherever the run can be cut off, or another host of the same turn can get on.
"""

from dataclasses import dataclass, replace

from ansible_collections.slipway.k8s.plugins.module_utils._balancer import wanted as balancer
from ansible_collections.slipway.k8s.plugins.module_utils._containerd import wanted as containerd
from ansible_collections.slipway.k8s.plugins.module_utils._etcd import wanted as etcd_files
from ansible_collections.slipway.k8s.plugins.module_utils._host.wanted import ManagedUnit, differences
from ansible_collections.slipway.k8s.plugins.module_utils._k3s import service as k3s_files
from ansible_collections.slipway.k8s.plugins.module_utils._kubeadm import wanted as kubeadm_files
from ansible_collections.slipway.k8s.plugins.module_utils._node import wanted as node_files
from ansible_collections.slipway.k8s.plugins.module_utils._renewal import etcd as etcd_renewal
from ansible_collections.slipway.k8s.plugins.module_utils._renewal import k3s as k3s_renewal
from ansible_collections.slipway.k8s.plugins.module_utils._renewal import kubeadm as kubeadm_renewal

from tests.unit.safety import observers
from tests.unit.safety.encryption import k3s_encryption, kubeadm_encryption
from tests.unit.safety.etcd import Failure
from tests.unit.safety.observers import survey
from tests.unit.safety.world import Data, Keys, Node

# More than any module has yields, so that a wait outlasts the starts beside it.
_PATIENCE = 12


@dataclass
class Job:
    """What the modules of one run share."""

    world: object
    cluster_name: str
    # For the real code of a module, which cannot yield.
    moment: object = None
    # The cluster whose etcd CA the controller has made or read.
    etcd_authority: object = None


def _require(condition, complaint):
    if not condition:
        raise Failure(complaint)


def _wait(probe, awaited):
    for _ in range(_PATIENCE):
        if probe():
            return
        yield
    raise Failure(f"Gave up waiting for {awaited}.")


def _restart(stop, start):
    """systemd and the kubelet finish a restart, whatever becomes of the run."""
    stop()
    try:
        yield
    finally:
        start()


def _converge(machine, service, *, stop=None, start=None, probe=lambda: True):
    before = machine.services.get(service.name)
    restarts = differences(service, survey(machine, service.name)).restart
    machine.services[service.name] = service
    if not (restarts and stop):
        return
    machine.unverified.add(service.name)
    yield
    yield from _restart(stop, start)
    yield
    try:
        yield from _wait(probe, service.name)
    except Failure:
        if before and before != service:
            machine.services[service.name] = before
            yield from _restart(stop, start)
        raise
    machine.unverified.discard(service.name)


def _api(machine):
    _require(machine.serves and machine.has_kubectl, f"The API of {machine.name} does not answer.")
    return machine.node.cluster


def _has_api(job, machine):
    node = machine.node
    if node.role == "server":
        return machine.serves
    return machine.runs_node and any(one.serves and one.cluster is node.cluster for one in job.world.machines.values())


def _register(machine):
    node = machine.node
    node.cluster.nodes[node.name] = (machine, node.role)


def _record(machine, name, identity, role, *, removed=False):
    machine.record = {"name": name, "identity": identity, "role": role, "removed": removed}


def _end_as_node(machine, args):
    _register(machine)
    if args.get("cluster_name"):
        _record(machine, args["cluster_name"], machine.cluster.identity, args["role"])


def cluster_record(job, machine, args):
    _record(machine, **args)
    yield


def _server_at(job, url):
    server = job.world.server_at(url)
    _require(server, f"No API answers at {url}.")
    return server


def _behind_haproxy(job, machine, url):
    if balancer.ADDRESS not in url:
        return url
    listed = (f"https://{server}" for server in observers.local_balancer(job.world, machine)["servers"])
    return next(filter(job.world.server_at, listed), url)


def local_balancer(job, machine, args):
    if args.get("state") == "absent":
        del machine.services[balancer.NAME]
    else:
        yield from _converge(machine, balancer.service(args))


def _found(job, machine, kind, name):
    cluster = job.world.new_cluster(job.cluster_name, kind)
    cluster.etcd, cluster.has_kubernetes = machine.found_etcd(cluster, name), kind != "external"
    return cluster


def _k3s_member_name(machine):
    return f"{machine.name}-{len(machine.services):08x}"


def _k3s_first_start(job, machine, args):
    """With no data, or a tombstone beside it, k3s joins through `server`, or else makes a cluster of its own."""
    role, name = args["role"], args["config"].get("node-name", machine.name)
    url = args.get("server") or (machine.node.server if machine.data else "")
    _require(url or args.get("cluster_init") or machine.data, "It was not told which cluster to join.")
    machine.stop()
    machine.services["k3s"] = k3s_files.before_joining(args)
    yield
    if not url:
        cluster = _found(job, machine, "k3s", _k3s_member_name(machine))
    else:
        server = _server_at(job, url)
        cluster, etcd = server.cluster, server.cluster.etcd
        _require(server.is_k3s, "That is no k3s server.")
        if role == "server":
            member = etcd.add_learner(machine, through=server.data.member)
            machine.join_etcd(etcd, member, _k3s_member_name(machine))
    machine.node, machine.runs_node = Node(cluster, role, name, args["version"], url, founder=not url), True
    # k3s promotes its learners by itself.
    if role == "server" and url:
        etcd.promote(member)
    _register(machine)
    yield


def k3s_init(job, machine, args):
    args = {**args, "architecture": "amd64", "binary": None, "datastore": "etcd"}
    is_member = machine.is_k3s and machine.has_certificates
    _require(not is_member or machine.node.role == args["role"], "It cannot change its role in place.")
    if not is_member or (machine.data and machine.data.tombstone):
        yield from _k3s_first_start(job, machine, args)
        if not args.get("handover", True):
            _end_as_node(machine, args)
            return

    def start():
        machine.node.version = args["version"]
        machine.start_node()

    wanted = k3s_files.wanted(args)
    yield from _converge(machine, wanted, stop=machine.stop, start=start, probe=lambda: _has_api(job, machine))
    _end_as_node(machine, args)


def _delete_node(machine, name):
    """k3s's controller removes a server's member of etcd before it lets the Node go."""
    cluster = _api(machine)
    owner, role = cluster.nodes.get(name, (None, ""))
    if cluster.kind == "k3s" and role == "server" and (member := cluster.etcd.member_at(owner.address)):
        cluster.etcd.remove(member, through=machine.data.member)
    cluster.nodes.pop(name, None)
    yield


def k3s_leave(job, machine, args):
    _require(machine.is_k3s and machine.data and machine.has_kubectl, "It is no k3s server with an etcd of its own.")
    yield from _delete_node(_server_at(job, args["server"]), machine.node.name)
    yield from _wait(lambda: not machine.runs_etcd, "k3s to remove this server from etcd")
    machine.stop()


def k3s_join_address(job, machine, args):
    if machine.node and machine.node.server:
        machine.node.server = args["server"] or ""
    yield


def _kubeadm_first_start(job, machine, args):
    role, url = args["role"], f"https://{args['endpoint']}"
    external = args["cluster_config"].get("etcd", {}).get("external")
    machine.intent = machine.intent or ("found" if args["found"] else "join")
    machine.services["kubelet"] = replace(kubeadm_files.kubelet(args), unit=None)
    yield
    founds = machine.intent == "found"
    if machine.node:
        cluster = machine.node.cluster
    elif not founds:
        cluster = _server_at(job, _behind_haproxy(job, machine, url)).cluster
        _require(args["join"] and cluster.kind != "k3s", "It has no token for that cluster.")
    elif external:
        cluster = job.world.at(external["endpoints"][0].split("//")[1].partition(":")[0]).etcd_authority
        _require(cluster and cluster.etcd and cluster.etcd.leader, "The external etcd does not answer.")
        if cluster.has_kubernetes:
            cluster, etcd = job.world.new_cluster(job.cluster_name, "external"), cluster.etcd
            cluster.etcd = etcd
        cluster.has_kubernetes = True
    else:
        _require(not machine.data, "/var/lib/etcd is not empty.")
        cluster = _found(job, machine, "stacked", args["node_name"])
    if founds:
        cluster.published = str(args["cluster_config"])
        cluster.settings = kubeadm_files.digests(
            cluster_config=args["cluster_config"], proxy_config=args["proxy_config"]
        )
        cluster.etcd_endpoints = external["endpoints"] if external else []
    machine.node = Node(cluster, role, args["node_name"], args["version"], url, founds, cluster.etcd_endpoints)
    machine.runs_node = True
    yield
    if machine.embeds_etcd and not founds:
        etcd = cluster.etcd
        if not machine.data:
            member = etcd.member_at(machine.address)
            _require(not (member and member.name), "etcd still has this member, whose data is gone.")
            member = member or etcd.add_learner(machine, through=etcd.leader)
            yield
            machine.join_etcd(etcd, member, args["node_name"])
            yield
        machine.start_etcd()
        etcd.promote(machine.data.member)
    _register(machine)
    machine.intent = ""
    machine.services.update({service.name: service for service in kubeadm_files.services(args)})


def kubeadm_node(job, machine, args):
    if args.get("only_install"):
        assert not machine.node, "A member's programs change only in its turn."
        yield from _converge(machine, kubeadm_files.tools(args))
        return
    _require(not machine.is_k3s, "Port 10250 is in use.")
    if not machine.node or machine.intent in ("found", "join"):
        yield from _kubeadm_first_start(job, machine, args)
    node = machine.node

    def stop_pods():
        machine.runs_node = False
        machine.runs_etcd = machine.runs_etcd and not machine.embeds_etcd

    if node.version != args["version"] or machine.intent == "upgrade":
        _require(_has_api(job, machine), "kubeadm upgrade needs the API.")
        machine.intent = "upgrade"
        yield from _restart(stop_pods, machine.start_node)
        node.version, machine.intent = args["version"], ""
    node.server = f"https://{args['endpoint']}"
    assert balancer.NAME in machine.services or balancer.ADDRESS not in node.server, "It moved before it had haproxy."
    # The kubelet's own restart leaves its pods running. Every change that is drawn is in etcd's manifest too.
    stops = {"kubelet": lambda: None, "control-plane": stop_pods}
    for service in kubeadm_files.services(args):
        probe = (lambda: machine.serves) if service.name == "control-plane" else lambda: True
        yield from _converge(machine, service, stop=stops.get(service.name), start=machine.start_node, probe=probe)
    yield from _wait(lambda: _has_api(job, machine), "the API")
    _end_as_node(machine, args)


def _remove_members(machine, addresses):
    for address in addresses:
        _require(machine.has_healthy_etcd, f"etcd on {machine.name} does not answer.")
        if member := machine.data.etcd.member_at(address):
            machine.data.etcd.remove(member, through=machine.data.member)
        yield


def kubeadm_cluster(job, machine, args):
    yield from _remove_members(job.world.at(args["node_ip"]), args.get("remove_members", ()))
    if args.get("etcd_endpoints"):
        _api(machine).etcd_endpoints = sorted(args["etcd_endpoints"])
    if args.get("cluster_config"):
        _api(machine).published = str(args["cluster_config"])
        configs = {key: args[key] for key in ("cluster_config", "proxy_config")}
        _api(machine).settings = kubeadm_files.digests(**configs)
    if args.get("invite"):
        _api(machine)


def kubeadm_etcd_servers(job, machine, args):
    machine.node.etcd_endpoints = sorted(args["endpoints"])
    yield from _wait(lambda: machine.serves, "the API")


def etcd_authority_info(job, machine, args):
    _require(machine.etcd_authority, "It lacks etcd's CA.")
    job.etcd_authority = machine.etcd_authority
    yield


def etcd_credentials(job, machine, args):
    job.etcd_authority = job.etcd_authority or job.world.new_cluster(job.cluster_name, "external")
    if args["holder"] == "member":
        machine.etcd_authority = job.etcd_authority
        machine.services["etcd-credentials"] = ManagedUnit("etcd-credentials", ())
    yield


def _enrol(job, machine, args):
    voter = next((peer for peer in map(job.world.at, args["peers"]) if peer.has_healthy_etcd), None)
    _require(voter, "No member is healthy.")
    etcd = voter.data.etcd
    if not (member := etcd.member_at(machine.address)):
        _require(args["replace"] or not machine.data, "It holds the data of a member that etcd does not have.")
        if machine.data:
            machine.snapshots["former"], machine.data, machine.runs_etcd = machine.data, None, False
        member = etcd.add_learner(machine, through=voter.data.member)
        yield
    if not machine.data:
        _require(not member.name, "etcd still has this member, whose data is gone.")
        machine.join_etcd(etcd, member, args["name"])
    machine.etcd_name, machine.services["etcd"] = args["name"], etcd_files.service(args)
    machine.start_etcd()
    yield
    etcd.promote(member)


def etcd_member(job, machine, args):
    if args["peers"] and not machine.has_healthy_etcd:
        yield from _enrol(job, machine, args)
    elif not machine.data:
        _require(args["found"], "It has no data, and was told neither to bootstrap etcd nor whom to join.")
        cluster = machine.etcd_authority
        if cluster.etcd:
            cluster = machine.etcd_authority = job.etcd_authority = job.world.new_cluster(job.cluster_name, "external")
        cluster.etcd = machine.found_etcd(cluster, args["name"])
        machine.etcd_name, machine.services["etcd"] = args["name"], etcd_files.service(args)

    def stop():
        machine.runs_etcd = False

    wanted = etcd_files.service(args)
    yield from _converge(machine, wanted, stop=stop, start=machine.start_etcd, probe=lambda: machine.has_healthy_etcd)
    yield from _wait(lambda: machine.has_healthy_etcd, "etcd to be healthy")


def etcd_cluster(job, machine, args):
    if args["snapshot_dir"]:
        _require(machine.has_healthy_etcd, "etcd gave no snapshot.")
        machine.snapshots[args["snapshot_dir"]] = Data(machine.data.etcd, None, machine.data.etcd.revision)
    yield from _remove_members(machine, args["remove_members"])


def take_snapshot(job, machine, args):
    etcd = _api(machine).etcd
    kind = args["path"].removesuffix(".tar.gz").rpartition("-")[2]
    about = {"identity": machine.cluster.identity, "kind": kind, "version": machine.node.version}
    machine.snapshots[args["path"]] = Data(etcd, None, etcd.revision, about=about)
    yield


def set_aside(job, machine, args):
    if args.get("state") == "checked":
        return
    machine.stop()
    yield
    if machine.data:
        machine.snapshots[f"aside {len(machine.snapshots)}"], machine.data = machine.data, None
    machine.keys = Keys()
    if not machine.is_k3s:
        machine.former_node, machine.node, machine.intent = machine.node, None, ""
        machine.unverified.clear()
    yield


def fetch_snapshot(job, machine, args):
    job.world.fetched.append(machine.snapshots[args["source"]])
    yield


def kube_objects(job, machine, args):
    cluster = _api(machine)
    for metadata in (each["metadata"] for each in args["objects"] if each["kind"] == "Node"):
        if args.get("state") == "absent":
            yield from _delete_node(machine, metadata["name"])
        else:
            address = metadata["annotations"]["etcd.k3s.cattle.io/node-address"]
            cluster.nodes[metadata["name"]] = (job.world.at(address), "server")


def kube_node_removal(job, machine, args):
    for name in args["names"]:
        yield from _delete_node(machine, name)


def ask_the_api(job, machine, args):
    _api(machine)
    yield


def reboot(job, machine, args):
    yield from _restart(machine.stop, machine.boot)


def host_health(job, machine, args):
    yield from _wait(lambda: not (machine.etcd_name or machine.embeds_etcd) or machine.has_healthy_etcd, "etcd")
    yield from _wait(lambda: not machine.node or _has_api(job, machine), "the API")


def host_reset(job, machine, args):
    recorded = machine.record and machine.record["name"]
    _require(not (recorded and args.get("confirm")) or recorded == args["confirm"], "It belongs to another cluster.")
    if args.get("services") is not None:
        machine.services = {name: each for name, each in machine.services.items() if name not in args["services"]}
        return
    machine.stop()
    yield
    machine.data = None
    yield
    machine.empty()
    if args.get("removed_from"):
        _record(machine, args["confirm"], args["removed_from"], "", removed=True)


def node_setup(job, machine, args):
    for service in node_files.services({"modules": [], "sysctls": {}, **args}):
        yield from _converge(machine, service)


def containerd_service(job, machine, args):
    """Containers outlive a restart of the daemon."""
    yield from _converge(machine, containerd.service(args))


def of_no_consequence(job, machine, args):
    yield


def installing(unit_of):
    return lambda job, machine, args: _converge(machine, unit_of(args))


MODULES = {
    **{
        module.__name__: module
        for module in (
            *(k3s_init, k3s_leave, k3s_join_address, kubeadm_node, kubeadm_cluster, kubeadm_etcd_servers),
            *(etcd_authority_info, etcd_credentials, etcd_member, etcd_cluster, kube_objects, kube_node_removal),
            *(k3s_encryption, kubeadm_encryption, local_balancer),
            *(cluster_record, fetch_snapshot, host_health, host_reset, node_setup, containerd_service),
        )
    },
    **dict.fromkeys(("k3s_snapshot", "kubeadm_snapshot"), take_snapshot),
    **dict.fromkeys(("k3s_restore", "kubeadm_restore"), set_aside),
    **dict.fromkeys(("kube_drain", "kube_health", "kube_node_marks", "kube_volume_check", "vip_health"), ask_the_api),
    **dict.fromkeys(
        ("stage_releases", "k3s_token_info", "user_kubeconfig", "kubeadm_snapshot_timer", "kubeadm_images"),
        of_no_consequence,
    ),
    **dict.fromkeys(
        ("kubeadm_api_names", "verify_start", "verify_listen", "verify_probe", "verify_finish", "verify_record"),
        of_no_consequence,
    ),
    **{
        f"{name}_certificate_timer": installing(program.service)
        for name, program in {"etcd": etcd_renewal, "k3s": k3s_renewal, "kubeadm": kubeadm_renewal}.items()
    },
    "reboot_host": reboot,
}
