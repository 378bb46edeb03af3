"""The types of what host_info is asked and of what it answers, which hosts and the controller share.

This file imports every observer. Host code imports it only under TYPE_CHECKING, which still makes Ansible send them.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TypedDict

from ._addons.live import AddonFacts
from ._arguments import KubectlOptions
from ._balancer.observe import BalancerFacts
from ._containerd.observe import ContainerdFacts
from ._copies import CopiesFacts
from ._crio.observe import CrioFacts
from ._etcd.foreign import ForeignEtcdFacts
from ._etcd.observe import EtcdFacts
from ._host.machine import MachineFacts
from ._host.managed_files import PathFacts
from ._host.net import EndpointFacts
from ._host.reboots import RebootFacts
from ._host.settings_files import SettingsFacts
from ._host.wanted import UnitFacts
from ._k3s.adoption import K3sInheritedFacts
from ._k3s.observe import K3sFacts
from ._kube.admin_certificate import AdminCertificateFacts
from ._kube.approver import ApprovalFacts
from ._kube.health import HealthFacts
from ._kube.presence import PresenceFacts
from ._kube.user_config import UserKubeconfigFacts
from ._kubeadm.external_etcd import ForeignMemberFacts
from ._kubeadm.foreign_settings import KubeadmSettingsFacts
from ._kubeadm.observe import KubeadmFacts
from ._lock import LockRecord
from ._metallb.observe import MetallbFacts
from ._network.observe import BuiltInNetworkFacts, ChartedNetworkFacts
from ._nfs.server import NfsFacts
from ._node.observe import NodeFacts
from ._record import HostRecord
from ._registry.server import RegistryFacts
from ._registry.trust import TrustFacts
from ._renewal.unattended import Failures
from ._snapshot.offsite import UploadFacts
from ._snapshot.pruning import ExpiredFacts
from ._snapshot.restoring import SnapshotFacts
from ._vip.others import OtherKubeVip
from ._vip.presence import VipFacts


class Observed(MachineFacts, total=False):
    """The whole answer of host_info is this. It is empty for a host that was not observed."""

    hold: LockRecord | None
    record: HostRecord | None
    services: dict[str, UnitFacts]
    staged: list[str]
    # Each of these answers the fact request of its name.
    addons: AddonFacts | None
    admin_certificate: AdminCertificateFacts
    approvals: ApprovalFacts | None
    built_in_network: BuiltInNetworkFacts | None
    containerd: ContainerdFacts
    copies: CopiesFacts
    crio: CrioFacts
    endpoint: EndpointFacts
    endpoint_answers: bool
    etcd: EtcdFacts
    expired: ExpiredFacts
    failed_renewals: Failures
    foreign_etcd: ForeignEtcdFacts
    fqdn: str
    health: HealthFacts | None
    k3s: K3sFacts
    k3s_inherited: K3sInheritedFacts
    kubeadm: KubeadmFacts
    kubeadm_foreign_etcd: ForeignMemberFacts
    kubeadm_settings: KubeadmSettingsFacts
    local_balancer: BalancerFacts
    metallb: MetallbFacts | None
    network: ChartedNetworkFacts | None
    nfs: NfsFacts
    node: NodeFacts
    other_kube_vips: list[OtherKubeVip] | None
    paths: PathFacts
    presence: PresenceFacts | None
    reboot: RebootFacts
    registry: RegistryFacts
    registry_trust: TrustFacts
    renewed_hold: LockRecord | None
    settings: SettingsFacts
    snapshots: SnapshotFacts
    upload: UploadFacts
    user_kubeconfig: UserKubeconfigFacts
    vip: VipFacts
    # The controller adds these. `fetch` says why a snapshot could not be fetched, and is empty if it was.
    clock_offset: float
    is_controller: bool
    fetch: str


# A request holds the keyword arguments of its observer.
NoOptions = TypedDict("NoOptions", {})
AdminCertificateRequest = TypedDict("AdminCertificateRequest", {"kubeconfig": str})
BalancerRequest = TypedDict("BalancerRequest", {"api_url": str}, total=False)
ContainerdRequest = TypedDict("ContainerdRequest", {"image_archives": Sequence[str]})
CopiesRequest = TypedDict("CopiesRequest", {"directory": str, "etcd_directory": str})
CrioRequest = TypedDict("CrioRequest", {"programs": list[str]})
EndpointRequest = TypedDict("EndpointRequest", {"url": str})
EtcdRequest = TypedDict("EtcdRequest", {"data_dir": str})
ExpiredRequest = TypedDict("ExpiredRequest", {"directory": str, "days": int})
ForeignEtcdRequest = TypedDict(
    "ForeignEtcdRequest", {"endpoints": Sequence[str], "ca": str, "certificate": str, "key": str}
)
K3sRequest = TypedDict("K3sRequest", {"program": str, "data_dir": str})
KubeadmRequest = TypedDict("KubeadmRequest", {"server": bool}, total=False)
LockRequest = TypedDict("LockRequest", {"run": str, "seconds": int})
NfsRequest = TypedDict("NfsRequest", {"paths": Sequence[str]})
NodeRequest = TypedDict(
    "NodeRequest", {"packages": Sequence[str], "modules": Sequence[str], "sysctls": Collection[str]}
)
PathsRequest = TypedDict("PathsRequest", {"paths": Sequence[str]})
RegistryRequest = TypedDict("RegistryRequest", {"users": Mapping[str, str], "pushers": Sequence[str], "data_dir": str})
SettingsRequest = TypedDict("SettingsRequest", {"also": Sequence[str]})
SnapshotsRequest = TypedDict("SnapshotsRequest", {"directory": str, "database": str}, total=False)
UserKubeconfigRequest = TypedDict("UserKubeconfigRequest", {"user": "str | None", "name": str, "kubeconfig": str})
VipRequest = TypedDict("VipRequest", {"address": str, "port": int, "endpoint_name": str}, total=False)


class MetallbRequest(KubectlOptions):
    namespace: str


class PresenceRequest(KubectlOptions):
    refs: Sequence[Sequence[str]]


class BuiltInNetworkRequest(KubectlOptions):
    counts_policies: bool


class NetworkRequest(KubectlOptions):
    release: str
    agent: str
    keys: Sequence[str]


class OtherKubeVipsRequest(KubectlOptions):
    address: str


class FactRequests(TypedDict, total=False):
    """The option `subjects` of host_info is this."""

    addons: KubectlOptions
    admin_certificate: AdminCertificateRequest
    approvals: KubectlOptions
    built_in_network: BuiltInNetworkRequest
    containerd: ContainerdRequest
    copies: CopiesRequest
    crio: CrioRequest
    endpoint: EndpointRequest
    endpoint_answers: EndpointRequest
    etcd: EtcdRequest
    expired: ExpiredRequest
    failed_renewals: NoOptions
    foreign_etcd: ForeignEtcdRequest
    fqdn: NoOptions
    health: KubectlOptions
    k3s: K3sRequest
    k3s_inherited: NoOptions
    kubeadm: KubeadmRequest
    kubeadm_foreign_etcd: NoOptions
    kubeadm_settings: NoOptions
    local_balancer: BalancerRequest
    metallb: MetallbRequest
    network: NetworkRequest
    nfs: NfsRequest
    node: NodeRequest
    other_kube_vips: OtherKubeVipsRequest
    paths: PathsRequest
    presence: PresenceRequest
    reboot: NoOptions
    registry: RegistryRequest
    registry_trust: NoOptions
    renewed_hold: LockRequest
    settings: SettingsRequest
    snapshots: SnapshotsRequest
    upload: NoOptions
    user_kubeconfig: UserKubeconfigRequest
    vip: VipRequest
    # The controller takes this one out: it is the path of a snapshot to fetch.
    fetch: str
