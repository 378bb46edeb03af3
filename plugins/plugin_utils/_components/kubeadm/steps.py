"""Plans the module calls that make and keep a kubeadm cluster."""

from dataclasses import replace
from typing import cast

from ....module_utils._arguments import (
    BridgeNetworkArgs,
    HostTimerOffArgs,
    KubeadmApiNamesArgs,
    KubeadmCertificateTimerArgs,
    KubeadmClusterArgs,
    KubeadmImagesArgs,
    KubeadmNodeArgs,
    KubeadmNodeJoin,
)
from ....module_utils._bridge import wanted as bridge
from ....module_utils._host.net import is_loopback
from ....module_utils._kubeadm import layout, wanted
from ....module_utils._renewal import kubeadm as renewing
from ....module_utils._renewal import unattended
from ..._artifacts.cache import Artifact
from ..._artifacts.versions import table
from ..._model.cluster import Cluster
from ..._model.host import Host
from ..._model.step import NO_API, Secret, Step, converging, later, retiring, timer_steps
from ..._values.version import Version
from ..local_balancer import choice as balancing
from ..shared import kubelet_limits, renewal_schedule, user_files
from ..vip.provider import claims_of
from . import changes, files, hardening, inherited, patches, settings

_TOKEN_SECONDS = 15 * 60
_TOKEN_SECONDS_PER_HOST = {"server": 300, "agent": 10}


def _cni_plugins_version(host: Host) -> str:
    installed = host.unit("cni-plugins").installed_version(f"{layout.CNI_BIN}/loopback")
    return str(Version.parse(host.vars.kubeadm_cni_plugins_version or installed or "") or table().others["cni-plugins"])


def _crictl_version(cluster: Cluster, host: Host) -> str:
    """An adopted node keeps the crictl that came with its runtime, which ours would hide."""
    if not host.vars.kubeadm_crictl or host.vars.kubeadm_runtime == "crio" or inherited.has_foreign_unit(host):
        return ""
    usual = table().crictl_for(cluster.version or table().default.newest)
    return str(Version.parse(host.vars.kubeadm_crictl_version or "") or usual)


def _crictl(cluster: Cluster, host: Host) -> list[Artifact]:
    version, arch = _crictl_version(cluster, host), host.architecture
    archive = f"{host.vars.kubeadm_crictl_download_url.rstrip('/')}/{version}/crictl-{version}-linux-{arch}.tar.gz"
    return [host.artifact(f"crictl-{version}-{arch}", archive, f"{archive}.sha256")] if version else []


def artifacts(cluster: Cluster, host: Host) -> list[Artifact]:
    """The artifact of kubeadm itself comes first."""
    arch, plugins = host.architecture, _cni_plugins_version(host)
    args: KubeadmNodeArgs = {"version": str(cluster.version), "cni_plugins_version": plugins, "architecture": arch}
    base = f"{host.vars.kubeadm_download_url.rstrip('/')}/{args['version']}/bin/linux/{arch}"
    archive = (
        f"{host.vars.kubeadm_cni_plugins_download_url.rstrip('/')}/{plugins}/cni-plugins-linux-{arch}-{plugins}.tgz"
    )
    return [
        *(
            host.artifact(wanted.artifact_name(name, args), f"{base}/{name}", f"{base}/{name}.sha256", name)
            for name in ("kubeadm", "kubelet", "kubectl")
        ),
        host.artifact(wanted.artifact_name("cni-plugins", args), archive, f"{archive}.sha256"),
        *_crictl(cluster, host),
    ]


def _credentials(cluster: Cluster) -> KubeadmNodeJoin:
    if cluster.has_only_workers:
        return {"token": cluster.vars.kubeadm_join_token, "ca_hash": settings.ca_hash(cluster)}
    return {
        "token": later(Secret("token")),
        "ca_hash": later(Secret("ca_hash")),
        "certificate_key": later(Secret("certificate_key")),
    }


def _ignored_checks(cluster: Cluster, host: Host) -> list[str]:
    # kubeadm refuses cgroup v1 even where the kubelet is told to tolerate it, as it must have been to get here.
    needed = ["SystemVerification"] if kubelet_limits.has_outdated_cgroups(cluster, host) else []
    # Its upgrade asks whether it could migrate a CoreDNS that it is told to leave alone, or that does not exist.
    if layout.dig(settings.cluster_config(cluster), "dns.disabled"):
        needed += ["CoreDNSUnsupportedPlugins", "CoreDNSMigration"]
    return list(dict.fromkeys([*host.vars.kubeadm_ignore_preflight_errors, *needed]))


def _upgrades(cluster: Cluster, host: Host) -> bool:
    is_behind = host.member.version != cluster.version or host.observed["kubeadm"]["intent"] == "upgrade"
    return host.intent == "keep" and is_behind


def pulling_images(cluster: Cluster, host: Host) -> list[Step]:
    """Nothing is gained for a host that is new by itself, or whose images come from archives."""
    new = [server for server in cluster.servers if server.intent and server.intent != "keep"]
    if not host.is_server or host.vars.containerd_image_archives or cluster.follows_restore:
        return []
    if not (_upgrades(cluster, host) or (host.intent != "keep" and len(new) > 1)):
        return []
    args = KubeadmImagesArgs(
        release=artifacts(cluster, host)[0].release,
        node_name=host.node_name,
        node_ip=host.node_ip,
        cri_socket=settings.kubelet_config(cluster, host)["containerRuntimeEndpoint"],
        cluster_config=settings.cluster_config(cluster),
        timeout=host.vars.slipway_timeout,
    )
    return [Step("kubeadm.pull_images", args, [f"pull the images of {cluster.version}"], phase="images")]


def _moves(cluster: Cluster, host: Host, *, keeps_loopback: bool) -> bool:
    facts, url = host.observed["kubeadm"], f"https://{cluster.node_host_and_port}"
    # A server's kubelet moves after its admin.conf, and a run may have been cut off between the two.
    of_kubelet = facts.get("kubelet_server", "")
    if of_kubelet not in ("", url, layout.local_url(host.node_ip)) and not (keeps_loopback and is_loopback(of_kubelet)):
        return True
    if inherited.uses_loopback(host):
        return not keeps_loopback and facts["server"] != url
    return host.member.endpoint != cluster.node_endpoint


def naming_the_balancer(cluster: Cluster, host: Host) -> list[Step]:
    """A load balancer leads to any server, so all certificates get its address before anything is pointed at it."""
    is_ours = host.member.serving and layout.CLUSTER_CONFIG in host.unit("control-plane").live
    if not (cluster.local_balancer and is_ours) or balancing.is_in_use(cluster):
        return []
    address = cluster.local_balancer[0]
    args = KubeadmApiNamesArgs(node_name=host.node_name, node_ip=host.node_ip, names=[address])
    args["timeout"] = host.vars.slipway_timeout
    return [Step("kubeadm.add_api_names", args, [f"add {address} to the API's certificate"], phase="services")]


def node_step(cluster: Cluster, host: Host, taints: list[str]) -> Step:
    in_use = (
        {other.member.endpoint[0] for other in cluster.hosts.values() if other.member.endpoint}
        if host.is_server
        else ()
    )
    keeps_loopback = inherited.has_foreign_unit(host) and inherited.keeps_loopback(cluster)
    config = settings.cluster_config(cluster) if host.is_server else {}
    args: KubeadmNodeArgs = {
        "cluster_name": None if host.intent == "keep" else cluster.name,
        "role": host.role,
        "found": host.intent == "bootstrap",
        "join": _credentials(cluster) if host.joins else None,
        "version": str(cluster.version),
        "cni_plugins_version": _cni_plugins_version(host),
        "crictl_version": _crictl_version(cluster, host),
        "architecture": host.architecture,
        "node_name": host.node_name,
        "node_ips": list(host.node_ips),
        "taints": taints,
        "endpoint": cluster.node_host_and_port,
        "runtime_unit": settings.RUNTIMES[host.vars.kubeadm_runtime][1],
        "kubelet_config": settings.kubelet_config(cluster, host),
        "kubelet_args": settings.kubelet_args(host),
        "cluster_config": config,
        "patches": patches.of(cluster) if host.is_server else {},
        "files": settings.files_read(cluster, host),
        "directories": files.directories(cluster, config) if host.is_server else [],
        "proxy_config": settings.proxy_config(cluster) if host.is_server else {},
        **hardening.permissions(cluster, host),
        "their_unit": inherited.has_foreign_unit(host),
        "unit_style": host.observed["kubeadm"].get("unit_style", "kubeadm"),
        "keep_loopback": keeps_loopback,
        "inherited": inherited.of(cluster) if host.is_server else {},
        "keep_names": sorted({*in_use, *(claim["address"] for claim in claims_of(host))}),
        "ignore_preflight_errors": _ignored_checks(cluster, host),
        # The network goes in only once an API answers.
        "wait_for_ready": cluster.has_cni and (host.joins or not cluster.primary or cluster.primary.member.serving),
        "restored": cluster.follows_restore if host.is_server else cluster.workers_follow_restore,
        "timeout": host.vars.slipway_timeout,
    }
    member = host.member
    upgrades = _upgrades(cluster, host)
    moves = _moves(cluster, host, keeps_loopback=keeps_loopback)
    causes = {
        "adopt it": "their_kubelet" in host.observed["kubeadm"],
        host.intent: host.intent != "keep",
        f"upgrade to {cluster.version}": upgrades,
        f"reach the API at {args['endpoint']}": host.intent == "keep" and moves,
        NO_API: host.intent == "keep" and host.is_server and not member.serving,
    }
    also = [cause for cause, applies in causes.items() if applies]
    also += user_files.restart_reasons(host, args["files"])
    services = wanted.services(args)
    drains = upgrades and cluster.can_drain(host)
    step = converging(
        "kubeadm.start",
        args,
        host,
        services,
        artifacts=artifacts(cluster, host),
        also=also,
        drains=drains,
        sources=changes.SOURCES,
    )
    return changes.explained(replace(step, reasons=[*step.reasons, *hardening.pending(host, args)]), host, args)


def _is_empty(cluster: Cluster, host: Host) -> bool:
    """One whose data is yet to be set aside only counts as new, and its kubelet still runs."""
    was_a_node = host.member.cluster or host.starts_over or host.unit("kubelet").enabled
    return host.is_new and not (was_a_node or cluster.restore)


def _prepares_ahead(cluster: Cluster, host: Host) -> bool:
    """Control planes take turns, and workers wait for them. So empty hosts first do together what needs no cluster."""
    if not _is_empty(cluster, host):
        return False
    others = (each for each in cluster.hosts.values() if each.name != host.name)
    return any(server.is_new for server in cluster.servers) and any(each.is_new for each in others)


def installing(cluster: Cluster, host: Host, start: Step) -> list[Step]:
    if not (start.artifacts and _prepares_ahead(cluster, host)):
        return []
    args = cast(KubeadmNodeArgs, {**start.args, "join": None, "only_install": True})
    return [Step("kubeadm.install", args, ["install kubeadm and the kubelet"], before_turn=True)]


def renewal_timer(cluster: Cluster, host: Host) -> list[Step]:
    """A worker's kubelet renews its own."""
    timer = None
    if host.is_server and (options := renewal_schedule.options(cluster, host)):
        args = KubeadmCertificateTimerArgs(node_name=host.node_name, node_ip=host.node_ip, **options)
        timer = args, renewing.service(args)
    tasks = ("kubeadm.schedule_renewal", "kubeadm.unschedule_renewal")
    steps = timer_steps(tasks, host, unattended.NODE, "schedule the renewal of certificates", timer)
    if timer and host.observed["kubeadm"].get("their_timer") and cluster.etcd and cluster.etcd.primary:
        theirs = HostTimerOffArgs(unit=layout.THEIR_RENEWAL_TIMER)
        steps.append(Step("kubeadm.turn_off_their_timer", theirs, [f"turn off {theirs['unit']}, which ours replaces"]))
    return steps


def bridge_steps(cluster: Cluster, host: Host) -> list[Step]:
    if cluster.cni != "bridge":
        # A first run that failed may have had another network, which would take over once the host has joined.
        return retiring("kubeadm.remove_bridge", host, bridge.NAME) if _is_empty(cluster, host) else []
    args: BridgeNetworkArgs = {
        "node_name": host.node_name,
        "pod_ranges": list(map(str, cluster.pod_ranges)),
        "python": host.observed["python"],
        "timeout": host.vars.slipway_timeout,
    }
    step = converging("kubeadm.bridge", args, host, [bridge.service(args)])
    return [replace(step, before_turn=_prepares_ahead(cluster, host))]


def cluster_step(cluster: Cluster, primary: Host) -> Step:
    """Return the step that publishes kubeadm's settings in the cluster, and makes what new nodes need to join."""
    joining = [host for host in cluster.hosts.values() if host.joins]
    config: KubeadmClusterArgs = {
        "cluster_config": settings.cluster_config(cluster),
        "proxy_config": settings.proxy_config(cluster),
        "patches": patches.of(cluster),
    }
    wiped = [host for host in joining if host.is_server and host.intent == "replace" and not cluster.etcd]
    published = inherited.of(cluster).get("published", {})
    applied = {**published, **primary.observed["kubeadm"].get("applied", {})}
    # The first server applies them as it starts. Under a --limit without servers, they wait for the servers.
    publish = (
        (primary.intent != "bootstrap" or bool(cluster.restore))
        and not cluster.grows
        and any(host.intent for host in cluster.servers)
    )
    # kubeadm lets no second control plane into a cluster that was made without an endpoint.
    live = inherited.shown_by(primary).get("settings") if cluster.grows else None
    if live and "controlPlaneEndpoint" not in live["cluster"] and any(host.is_server for host in joining):
        with_endpoint = {**live["cluster"], "controlPlaneEndpoint": cluster.node_host_and_port}
        publish, config = True, {"cluster_config": with_endpoint, "proxy_config": live["proxy"]}
    digests = wanted.digests(
        cluster_config=config["cluster_config"] or {},
        proxy_config=config["proxy_config"],
        patches=config.get("patches"),
    )
    outdated = [part for part, digest in digests.items() if publish and applied.get(part) != digest]
    args: KubeadmClusterArgs = {
        "published": published,
        "their_addons": inherited.foreign_addons(cluster),
        "node_name": primary.node_name,
        "node_ip": primary.node_ip,
        "remove_members": [address for host in wiped for address in cluster.addresses_of(host)],
        "absent_nodes": [host.node_name for host in joining if cluster.follows_restore],
        "invite": sorted({host.role for host in joining}),
        "token_seconds": _TOKEN_SECONDS + sum(_TOKEN_SECONDS_PER_HOST[host.role] for host in joining),
        "timeout": cluster.vars.slipway_timeout,
    }
    reasons = [*(f"publish the {part} settings" for part in outdated), *(["make a join token"] if joining else [])]
    return Step("kubeadm.publish", config | args if publish else args, reasons, for_new_nodes=True, phase="pre_join")


def member_removal(cluster: Cluster, address: str) -> Step:
    """The primary's member does the removal, since one that removes itself may stop before it has answered."""
    primary = cluster.primary or cluster.servers[0]
    args = KubeadmClusterArgs(node_name=primary.node_name, node_ip=primary.node_ip, remove_members=[address])
    args["timeout"] = primary.vars.slipway_timeout
    return Step("kubeadm.leave_etcd", args, ["leave etcd"])
