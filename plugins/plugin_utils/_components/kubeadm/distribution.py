"""Implements the contract with the planner for kubeadm."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

from ....module_utils._arguments import (
    Document,
    KubeadmCertificatesArgs,
    KubectlOptions,
    KubeNodeRemovalArgs,
    ManagedFile,
)
from ....module_utils._facts import FactRequests
from ....module_utils._host.certificates import DAY, Certificate
from ....module_utils._kube.api import Object
from ....module_utils._kubeadm import layout, wanted
from ..._artifacts.cache import Artifact
from ..._artifacts.images import Controller
from ..._artifacts.versions import Row, table
from ..._model.additions import Addition
from ..._model.cluster import Cluster, Restore
from ..._model.component import Distribution, HasCertificates, HasImages, HasObjects, KeepsOffsite, Needs, Reports
from ..._model.host import Host
from ..._model.membership import EtcdMember, EtcdView, Membership, Record
from ..._model.network import parse_ranges
from ..._model.step import Step, api_step
from ..._values.addresses import DNS_NAME, parse_endpoint
from ..._values.problems import CHANGE_BY_REJOINING, Problems
from ..._values.schema import seconds
from ..._values.version import Version, parse_version
from ..local_balancer import choice as balancing
from ..shared import expiry, kubelet_limits, snapshot_age, snapshot_schedule, snapshotting, user_files, versioned
from ..shared.version_skew import check_version_change, in_full, running_version
from . import (
    adoption,
    bucket,
    checks,
    cni,
    encryption,
    files,
    hardening,
    images,
    inherited,
    network,
    network_policy,
    offsite,
    patches,
    retrieval,
    settings,
    steps,
)
from . import restore as restoring
from .encryption import KubeadmEncryption

# By the intent that a host has recorded.
_UNFINISHED: dict[str, Literal["bootstrap", "join"]] = {"found": "bootstrap", "join": "join"}
# The first with the v1beta4 configuration.
_OLDEST_VERSION = Version(1, 31, 0)
# kubeadm's own feature gates, each with the first release that lacks it.
_REMOVED_GATES = {
    "WaitForAllControlPlaneComponents": (1, 35),
    "ControlPlaneKubeletLocalMode": (1, 36),
    "NodeLocalCRISocket": (1, 37),
    "PublicKeysECDSA": (1, 37),
}
_NO_LOAD_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers"
_CONTROL_PLANE_TAINT = "node-role.kubernetes.io/control-plane:NoSchedule"


def _check_version(version: Version | None, problems: Problems) -> None:
    if version and version < _OLDEST_VERSION:
        problems.error(f"kubeadm_version {version} is not supported. Use {_OLDEST_VERSION} or later.")
    # A package's revision, as in 1.34.3-1.1, or another distribution's build.
    elif version and (version.major != 1 or re.search(r"^-[\d.]+$|k3s|k0s|rke2", version.suffix)):
        problems.error(
            f"kubeadm_version {version} is no release of Kubernetes. Write it as in v1.{version.minor}.{version.patch}."
        )


def _refuse_fixed_changes(config: dict[str, Any], host: Host, problems: Problems) -> None:
    live = inherited.shown_by(host).get("settings", {}).get("cluster")
    fixed = {key: layout.dig(live, key) for key in layout.FIXED_KEYS} if live else host.observed["kubeadm"].get("fixed")
    _refuse_other_than(fixed, config, problems)


def _refuse_other_than(fixed: Mapping[str, object] | None, config: dict[str, Any], problems: Problems) -> None:
    for key, value in (fixed or {}).items():
        if (layout.dig(config, key) or None) != (value or None):
            problems.error(
                f"{inherited.VARIABLE_OF.get(key, f'kubeadm_cluster_config.{key}')} is {value or 'unset'} in this "
                "cluster, and kubeadm cannot change it. Set it back, or build a new cluster."
            )


def _refuse_unfit_kubelet(cluster: Cluster, host: Host, problems: Problems) -> None:
    for path in host.observed["kubeadm"]["overrides"]:
        problems.error(f"{path} would start another kubelet than ours. Remove the package that brought it.", host.name)
    if settings.kubelet_config(cluster, host).get("failCgroupV1") is not False:
        kubelet_limits.refuse_cgroup_v1(cluster, host, "set failCgroupV1: false in kubeadm_kubelet_config", problems)
    facts = host.observed["kubeadm"]
    flags = set(facts.get("kubelet_flags", ()))
    if cluster.version and cluster.version.minor == 35:
        # Only this release's upgrade takes it out of kubeadm's own file.
        flags -= {"pod-infra-container-image"}.intersection(facts.get("kubeadm_flags", ()))
    place = f"{layout.KUBEADM_FLAGS} or its unit's variables, and restart the kubelet"
    versioned.refuse_removed_flags(cluster, "kubelet", sorted(flags), place, problems, host.name)


def _refuse_removed_gates(cluster: Cluster, config: dict[str, Any], problems: Problems) -> None:
    for gate, release in _REMOVED_GATES.items():
        if (
            cluster.version
            and cluster.version[:2] >= release
            and layout.dig(config, f"featureGates.{gate}") is not None
        ):
            problems.error(
                f"kubeadm {cluster.version} no longer has the feature gate {gate}. Take it out of "
                f"kubeadm_cluster_config, or list featureGates.{gate} in kubeadm_drop_inherited, and run once "
                "before you upgrade."
            )


def _refuse_stray_manifests(host: Host, problems: Problems) -> None:
    for path in host.observed["kubeadm"].get("stray_manifests", ()):
        problems.error(f"the kubelet may run {path} in place of the real manifest. Move it out of there.", host.name)


class Kubeadm(Distribution, HasCertificates, HasImages, HasObjects, KeepsOffsite, Reports):
    role = "kubeadm"
    service = "kubelet"
    server_group = "kube_control_plane"
    role_names = MappingProxyType({"server": "control plane", "agent": "worker"})
    plain_settings = (layout.CLUSTER_CONFIG,)
    nodes_need_endpoint = has_static_pods = has_cni_plugins = True
    encryption = KubeadmEncryption()
    reserved_paths = (
        *files.GENERATED,
        *(f"{layout.MANIFESTS}/{pod}.yaml" for pod in (*layout.SECTIONS, "etcd")),
        f"{layout.OUR_FILES}/",
        wanted.KUBELET_PATHS["config-dir"],
        layout.CLUSTER_CONFIG,
        layout.INHERITED,
    )
    distributions = ("kubeadm",)
    cluster_wide = (
        "kubeadm_version",
        "kubeadm_join_token",
        "kubeadm_join_ca_hash",
        "kubeadm_cni",
        "kubeadm_default_cni",
        "kubeadm_network_policy",
        "kubeadm_network_policy_image",
        "kubeadm_pod_cidr",
        "kubeadm_service_cidr",
        "kubeadm_dns_domain",
        "kubeadm_image_repository",
        "kubeadm_cluster_config",
        "kubeadm_proxy_config",
        "kubeadm_patches",
        "kubeadm_drop_inherited",
        "kubeadm_flannel_version",
        "kubeadm_flannel_repository",
        *bucket.VARIABLES,
    )

    def resolve(self, cluster: Cluster, problems: Problems) -> Cluster:
        cluster = inherited.resolved(balancing.resolved(cluster))
        given = parse_version("kubeadm_version", in_full(cluster, problems), problems)
        version = given or running_version(cluster) or table().default.newest
        pods, services = (
            parse_ranges(name, inherited.value_of(cluster, name), problems)
            for name in ("kubeadm_pod_cidr", "kubeadm_service_cidr")
        )
        return replace(
            network.resolved(cluster),
            version=version,
            is_adopted=bool(inherited.of(cluster))
            or any(map(inherited.has_foreign_unit, cluster.servers or cluster.hosts.values())),
            pod_ranges=pods,
            service_ranges=services,
            domain=inherited.value_of(cluster, "kubeadm_dns_domain").lower().rstrip("."),
            pause_image=f"{settings.image_repository(cluster)}/pause:{table().row_for(version).pause}",
        )

    def release_in(self, row: Row) -> Version:
        return row.newest

    def validate(self, cluster: Cluster, problems: Problems) -> None:
        settings.check(cluster, problems)
        checks.check(cluster, problems)
        offsite.check(cluster, problems)
        _check_version(cluster.version, problems)
        if not DNS_NAME.fullmatch(cluster.domain):
            problems.error(f"kubeadm_dns_domain {cluster.domain!r} is not a domain name.")
        network.check(cluster, problems)
        if not any(host.spec.worker for host in cluster.hosts.values()):
            problems.warn("No node takes workloads. Add workers, or list the control planes in kube_node too.")
        for host in cluster.hosts.values():
            for variable in ("kubeadm_cni_plugins_version", "kubeadm_crictl_version"):
                parse_version(variable, getattr(host.vars, variable), problems, host.name)

    def additions(self, cluster: Cluster) -> list[Addition]:
        return [*hardening.additions(cluster), *encryption.additions(cluster)]

    def required_files(self, cluster: Cluster, host: Host) -> dict[str, str]:
        return files.required(host, settings.given_config(cluster), settings.kubelet_args(host))

    def files_read(self, cluster: Cluster, host: Host) -> list[ManagedFile]:
        return settings.files_read(cluster, host)

    def fact_requests(self, cluster: Cluster, host: Host) -> FactRequests:
        return {
            "kubeadm": {"server": host.is_server},
            **offsite.fact_requests(cluster, host),
            **network_policy.fact_requests(cluster, host),
        }

    def membership(self, host: Host) -> Membership:
        facts = host.observed["kubeadm"]
        kubelet = host.unit("kubelet").installed_version(layout.KUBELET)
        version = facts.get("version") or kubelet
        return Membership(
            cluster=facts["cluster"],
            role=facts["role"],
            unfinished=_UNFINISHED.get(facts["intent"], ""),
            node_name=facts["node_name"],
            node_ips=tuple(facts["node_ips"]),
            version=Version.parse(version) if version and facts["cluster"] else None,
            previous_version=Version.parse(kubelet) if kubelet and kubelet != version else None,
            endpoint=parse_endpoint(facts["server"], layout.API_PORT) if facts["server"] else None,
            serving=facts.get("serving", False),
            etcd=EtcdView.of(facts.get("etcd")),
            nodes=facts.get("nodes"),
            lost_etcd=facts.get("lost_etcd", False) and "their_kubelet" not in facts,
            # Only a first start that has ended well leaves the kubelet's unit in the ledger.
            former=Record() if host.unit("kubelet").enabled and not facts["cluster"] else None,
        )

    def needs(self, cluster: Cluster, host: Host) -> Needs:
        flannel = cni.flannel_ports(cluster) if cluster.cni == "flannel" else []
        has_etcd = host.is_server and not cluster.etcd
        return Needs(
            packages=["conntrack"],
            modules=["wireguard"] if flannel and cluster.vars.slipway_cni_wireguard else [],
            api_ports=[f"{layout.API_PORT}/tcp"] if host.is_server else [],
            node_ports=[f"{settings.node_port_range(cluster)}/{protocol}" for protocol in ("tcp", "udp")],
            peer_ports=["10250/tcp", *flannel, *(["2379-2380/tcp"] if has_etcd else [])],
            trusts_peers=cluster.cni == "bridge",
            free_tcp_ports=[
                10250,
                *([layout.API_PORT, 10257, 10259] if host.is_server else []),
                *([2379, 2380] if has_etcd else []),
            ],
            # For a server, kubeadm's own minimum.
            memory_mib=1700 if host.is_server else 512,
            disk_mib=3072 if host.is_server else 1024,
            cgroup_controllers=("cpu", "cpuset", "memory", "pids"),
            architectures=("amd64", "arm64"),
        )

    def preflight(self, cluster: Cluster, problems: Problems) -> None:
        check_version_change(cluster, "kubeadm_version", problems)
        config = settings.cluster_config(cluster)
        network.preflight(cluster, problems)
        _refuse_removed_gates(cluster, config, problems)
        adoption.refuse(cluster, problems)
        self.encryption.preflight(cluster, problems)
        if cluster.restore and cluster.restore.about:
            _refuse_other_than(cluster.restore.about.details["fixed"], config, problems)
        is_down = cluster.primary and cluster.primary.member.joined and not cluster.primary.member.serving
        if is_down and running_version(cluster) not in (None, cluster.version):
            problems.error(
                "No server's API answers, and an upgrade needs one. Run once with kubeadm_version as it was."
            )
        if cluster.grows and cluster.primary and cluster.primary.member.endpoint != cluster.node_endpoint:
            problems.error(
                f"New nodes would look for the API at {cluster.node_host_and_port}, but the cluster has not moved "
                "there yet. Run site.yml, which moves it and adds them."
            )
        for host in cluster.hosts.values():
            if host.intent:
                _refuse_unfit_kubelet(cluster, host, problems)
                if cluster.changes_members:
                    _refuse_stray_manifests(host, problems)
            if not host.member.cluster:
                continue
            facts = host.observed["kubeadm"]
            if "kubelet" not in host.observed["services"] and not inherited.has_foreign_unit(host):
                problems.error(
                    "was set up by another tool, and has no kubelet.service to adopt. Check its address, or take it "
                    "out of the inventory.",
                    host.name,
                )
                continue
            _refuse_fixed_changes(config, host, problems)
            wanted_socket = settings.kubelet_config(cluster, host)["containerRuntimeEndpoint"]
            if facts["runtime"] not in (None, wanted_socket) and "their_kubelet" not in facts:
                problems.error(
                    f"kubeadm_runtime cannot change on a member. Set it back. {CHANGE_BY_REJOINING}", host.name
                )

    def steps(self, cluster: Cluster, host: Host) -> list[Step]:
        listed = (*self.labels_and_taints(cluster, host)[1], *host.vars.slipway_node_taints)
        taints = [each for each in listed if each[-1] != "-"]
        start = steps.node_step(cluster, host, taints)
        return [
            *steps.renewal_timer(cluster, host),
            *steps.naming_the_balancer(cluster, host),
            *steps.pulling_images(cluster, host),
            *self.encryption.steps(cluster, host),
            *steps.installing(cluster, host, start),
            *steps.bridge_steps(cluster, host),
            start,
            *user_files.removing(cluster, host),
            *restoring.timer_steps(cluster, host),
            *offsite.steps(cluster, host),
        ]

    def snapshot_step(self, cluster: Cluster, server: Host, path: str) -> Step:
        return Step(
            "kubeadm.snapshot", snapshotting.saving(cluster, server, path), [f"take a snapshot on {server.name}"]
        )

    def snapshot_interval(self, cluster: Cluster, server: Host) -> float | None:
        return schedule.minutes * 60 if (schedule := snapshot_schedule.schedule_of(cluster)) else None

    def faults(self, cluster: Cluster) -> list[str]:
        return [*snapshot_age.faults(cluster), *offsite.faults(cluster)]

    def upload_step(self, cluster: Cluster, server: Host, path: str, problems: Problems) -> tuple[Step, str] | None:
        return offsite.upload(cluster, server, path, problems)

    def download_snapshot(self, cluster: Cluster, url: str, path: Path) -> None:
        retrieval.download(cluster, url, path)

    def decrypted(self, cluster: Cluster, path: Path, scratch: Path, label: str) -> Path:
        return retrieval.decrypted(cluster, path, scratch, label)

    def before_restore(self, cluster: Cluster, restore: Restore, problems: Problems) -> Cluster:
        return restoring.before_restore(cluster, restore, problems)

    def emptied(self, host: Host) -> Host:
        return restoring.emptied(host)

    def restore_steps(self, cluster: Cluster, host: Host, restore: Restore) -> list[Step]:
        return restoring.steps(cluster, host, restore) if host.is_server else []

    def artifacts(self, cluster: Cluster, host: Host) -> list[Artifact]:
        return [*steps.artifacts(cluster, host), *offsite.artifacts(cluster, host)]

    def images(self, cluster: Cluster, controller: Controller) -> list[str]:
        return [*images.of(cluster, controller), cluster.pause_image]

    def certificates(self, cluster: Cluster, host: Host) -> list[Certificate]:
        """A control plane that got its certificate for our etcd through kubeadm takes it for another tool's."""
        facts = (*host.observed["kubeadm"].get("certificates", ()), *host.observed.get("kubeadm_foreign_etcd", ()))
        found = (Certificate(**each) for each in facts)
        return [each for each in found if not (each.foreign and cluster.etcd and cluster.etcd.primary)]

    def foreign_etcd_requests(self, cluster: Cluster, server: Host) -> FactRequests:
        return {"kubeadm_foreign_etcd": {}}

    def certificate_days(self, cluster: Cluster) -> int:
        before = inherited.of(cluster).get("cluster", {})
        period = seconds({**before, **cluster.vars.kubeadm_cluster_config}.get("certificateValidityPeriod"))
        return int(period // DAY) if period else super().certificate_days(cluster)

    def renewal_steps(self, cluster: Cluster, host: Host, due: Sequence[Certificate]) -> list[Step]:
        args = KubeadmCertificatesArgs(node_ip=host.node_ip, **expiry.options(cluster, host))
        restarts = any(each.path.startswith(layout.KUBERNETES) for each in due)
        return [Step("kubeadm.renew_certificates", args, expiry.reasons(due), restarts=restarts)]

    def cluster_steps(self, cluster: Cluster) -> list[Step]:
        publishing = [steps.cluster_step(cluster, cluster.primary)] if cluster.primary else []
        return [*publishing, *self.encryption.cluster_steps(cluster), *network_policy.removal(cluster)]

    def leave_etcd(self, cluster: Cluster, host: Host) -> Step:
        return steps.member_removal(cluster, host.node_ip)

    def force_remove(self, cluster: Cluster, host: Host, member: EtcdMember | None) -> list[Step]:
        args = KubeNodeRemovalArgs(names=[host.node_name])
        node = api_step(cluster, "kubeadm.delete_node", f"delete the Node {host.node_name}", args)
        return [
            *([steps.member_removal(cluster, member.address)] if member else []),
            *([node] if host.node_name else []),
        ]

    def objects(self, cluster: Cluster, *, network: bool) -> list[Object]:
        if not (network and cluster.cni in cni.CONFLISTS):
            return []
        # The controller goes first, since a network that is found without it is taken to be meant so.
        policies = network_policy.objects(cluster) if network_policy.is_enforced(cluster) else []
        return [*policies, *(cni.flannel_objects(cluster) if cluster.cni == "flannel" else cni.bridge_objects())]

    def enforces_network_policy(self, cluster: Cluster) -> bool:
        return network_policy.is_enforced(cluster)

    def node_port_range(self, cluster: Cluster) -> str:
        return settings.node_port_range(cluster)

    def kubectl(self, cluster: Cluster, server: Host) -> KubectlOptions:
        return {"kubectl": layout.local_kubectl(server.node_ip), "kubeconfig": layout.ADMIN_CONF}

    def config(self, cluster: Cluster, host: Host) -> Document:
        config = {"kubelet": settings.kubelet_config(cluster, host)}
        if arguments := settings.kubelet_args(host):
            config["kubelet_args"] = arguments
        if host.is_server:
            config.update(cluster=settings.cluster_config(cluster), proxy=settings.proxy_config(cluster))
        if host.is_server and (patch_files := patches.of(cluster)):
            config["patches"] = patch_files
        return config

    def lacks_to_join(self, cluster: Cluster) -> list[str]:
        return [name for name in ("kubeadm_join_token", "kubeadm_join_ca_hash") if not getattr(cluster.vars, name)]

    def labels_and_taints(self, cluster: Cluster, host: Host) -> tuple[dict[str, str | None], list[str]]:
        """An adopted control plane keeps the taint and the label that it has, unless it is listed as a worker."""
        works = host.spec.worker
        if not host.is_server or (inherited.has_foreign_unit(host) and not works):
            return {}, []
        return {_NO_LOAD_BALANCERS: None if works else ""}, [_CONTROL_PLANE_TAINT + "-" * works]

    def asks_for_serving_certificate(self, cluster: Cluster, host: Host) -> bool:
        if flag := settings.kubelet_args(host).get("rotate-server-certificates"):
            return flag.lower() == "true"
        return settings.kubelet_config(cluster, host).get("serverTLSBootstrap") is True

    def has_signed_kubelet(self, cluster: Cluster, host: Host) -> bool:
        """Whoever asks for the certificate while our approver is off has an approver of their own."""
        asking = replace(cluster, for_addons=replace(cluster.for_addons, signed_kubelets=True))
        return self.asks_for_serving_certificate(asking, host)

    def dns_address(self, cluster: Cluster) -> str:
        return settings.dns_address(cluster)

    def proxy_mode(self, cluster: Cluster) -> str:
        is_off = cluster.replaces_kube_proxy or settings.lacks_kube_proxy(cluster)
        return "" if is_off else str(settings.proxy_config(cluster).get("mode") or "iptables")

    def runtime(self, host: Host) -> str:
        return host.vars.kubeadm_runtime

    def pause_image(self, cluster: Cluster, host: Host) -> str:
        return (self.runtime(host) == "crio" and host.vars.crio_pause_image) or cluster.pause_image

    def client_certificate(self, cluster: Cluster, server: Host) -> str:
        return f"{layout.PKI}/apiserver-kubelet-client"
