"""Brings one host to its wanted state as a kubeadm node."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .. import _record
from .._host import managed_files, permissions, systemd, undo
from .._host.commands import run
from .._host.converge import converge, is_activated, unit_state
from .._host.errors import SlipwayError
from .._host.job import Job
from .._host.version import Version
from .._host.waits import Clock, wait_for
from .._host.wanted import File, ManagedUnit, differences
from . import certificates_dir, command, control_plane, foreign_kubelet, layout, lifecycle, observe, readiness, wanted
from .wanted import Identity

if TYPE_CHECKING:
    from .._arguments import KubeadmNodeArgs


def _kubelet_before() -> str:
    """Returns the version that an undo would bring back, if an upgrade failed or was cut off."""
    copy = undo.originals("kubelet").get(layout.KUBELET)
    return run([str(copy), "--version"], check=False).stdout.strip().rpartition(" ")[2] if copy else ""


def _validate(params: KubeadmNodeArgs) -> None:
    config = {"kubernetesVersion": params["version"], **params["cluster_config"]}
    command.validate(
        [
            wanted.init_document(Identity.of(params), taints=params["taints"]),
            wanted.cluster_document(config),
            wanted.kubelet_document(params),
            wanted.proxy_document(params["proxy_config"]),
        ]
    )


def _shortfall(
    params: KubeadmNodeArgs, job: Job, *, since: float = 0, ready: bool = True, pods: bool = True
) -> str | None:
    server_ip = params["node_ips"][0] if params["role"] == "server" else ""
    ready = ready and params["wait_for_ready"]
    return readiness.shortfall(params["node_name"], server_ip, job, ready=ready, since=since, pods=pods)


def _require_runtime(params: KubeadmNodeArgs) -> None:
    """kubeadm would only warn, and then wait minutes for the kubelet."""
    socket = Identity.of(params).cri_socket.removeprefix("unix://")
    if not Path(socket).exists():
        raise SlipwayError(
            f"No container runtime listens at {socket}.", remedy="Start the host's own, or unset containerd_install."
        )


def _kubelet(params: KubeadmNodeArgs) -> ManagedUnit:
    service = wanted.kubelet(params)
    return replace(service, items=(*managed_files.items(wanted.files_of_kubelet(params), owned=False), *service.items))


def _write_for_kubeadm(inputs: tuple[File, ...], job: Job) -> None:
    """The pods that kubeadm is about to start read these. With the job's own clock, those would count as verified."""
    if inputs and not job.check_mode:
        converge(ManagedUnit("control-plane", inputs, partial=True), replace(job, clock=Clock(job.clock.timeout)))


def _first_start(params: KubeadmNodeArgs, job: Job) -> None:
    """The kubelet's files go in without a start, which is kubeadm's to make."""
    certificates_dir.link(params["cluster_config"].get("certificatesDir", layout.PKI), job)
    converge(replace(_kubelet(params), unit=None), job)
    users = managed_files.items(wanted.files_of_control_plane(params), owned=False)
    _write_for_kubeadm((*wanted.own_inputs(params), *users), job)
    action = observe.intent() or ("found" if params["found"] else "join")
    if job.change(f"kubeadm {'init' if action == 'found' else 'join'} as {params['node_name']}"):
        _require_runtime(params)
        systemd.enable(layout.KUBELET_UNIT)
        (lifecycle.bootstrap if action == "found" else lifecycle.join)(params, job)


def _converge_kubelet(params: KubeadmNodeArgs, job: Job, *, api_answers: bool, old_version: str) -> None:
    service = _kubelet(params)
    service = replace(service, items=(*control_plane.repointed(params, "kubelet"), *service.items))
    # A control plane whose own change comes next may be waiting for just that.
    plane = params["role"] == "server" and control_plane.service(params, can_generate=False)
    pods = not (plane and differences(plane, unit_state(plane)).reasons)
    one_way = Version.loose(old_version)[:2] != Version.loose(params["version"])[:2]
    converge(
        service,
        job,
        probe=lambda since: _shortfall(params, job, since=since, pods=pods) if api_answers else None,
        irreversible="A new minor version is not rolled back. Mend the cause, and run again." if one_way else "",
    )


def _converge_control_plane(params: KubeadmNodeArgs, job: Job, *, has_tools: bool) -> None:
    generate = has_tools and not is_activated(wanted.control_plane(params), job)
    service = control_plane.service(params, can_generate=generate)
    # A kubelet that has yet to move to the new endpoint cannot report, and a new node has nothing to go back to.
    ready = not (job.clock.memo["moves"] or job.clock.memo["is new"])

    def activate() -> None:
        if "kubelet" in control_plane.readers_of_changes(params):
            systemd.restart(layout.KUBELET_UNIT)

    converge(service, job, probe=lambda since: _shortfall(params, job, ready=ready), activate=activate)


def _install_tools(params: KubeadmNodeArgs, job: Job) -> None:
    for service in (wanted.tools(params), wanted.cni_plugins(params), wanted.crictl(params)):
        converge(service, job)


def install(params: KubeadmNodeArgs, job: Job) -> None:
    """Gives an empty host what `bring_up` would give it first. In a check, that one shows it."""
    if not job.check_mode:
        _install_tools(params, job)
        converge(replace(wanted.kubelet(params), unit=None), job)


def bring_up(params: KubeadmNodeArgs, job: Job) -> None:
    memo, is_server, node_ip = job.clock.memo, params["role"] == "server", params["node_ips"][0]
    is_new = not Path(layout.CA).exists() or observe.intent() in ("found", "join")
    # A control plane that plain kubeadm made has the tools of the version that it runs.
    has_tools = not (job.check_mode and differences(wanted.tools(params), unit_state(wanted.tools(params)))) or (
        params["their_unit"] and observe.control_plane_version() == params["version"]
    )
    _install_tools(params, job)
    if "old version" not in memo:
        if has_tools:
            _validate(params)
        installed = _kubelet_before() or unit_state(wanted.kubelet(params)).installed_version(layout.KUBELET)
        memo["old version"] = installed or (params["their_unit"] and foreign_kubelet.version()) or params["version"]
        memo["is new"] = is_new
        memo["api answers"] = is_new or not is_server or observe.api_shortfall(node_ip) is None

    managed_files.make_directories(params["directories"], job)
    if is_new:
        _first_start(params, job)
        if job.check_mode:
            if is_server:
                converge(wanted.control_plane(params), job)
            return
    running = (is_server and observe.control_plane_version()) or memo["old version"]
    upgrades = not is_new and (running != params["version"] or observe.intent() == "upgrade")
    if upgrades and not memo.get("upgraded") and job.change(f"kubeadm upgrade to {params['version']}"):
        # It goes by the cluster's settings, which a run under --limit may have published without this host.
        ours = managed_files.items(params["files"], owned=True)
        _write_for_kubeadm(tuple(replace(each, restarts=False) for each in ours if not Path(each.path).exists()), job)
        lifecycle.upgrade(params, job)
        command.conclude()
        memo["upgraded"] = True

    # A new endpoint may lead to this very server, whose certificate must then have its name before the kubelet asks.
    moves = memo.setdefault(
        "moves", is_server and memo["api answers"] and bool(control_plane.repointed(params, "kubelet"))
    )
    if moves:
        _converge_control_plane(params, job, has_tools=has_tools)
    _converge_kubelet(params, job, api_answers=memo["api answers"], old_version=memo["old version"])
    if is_server and not moves:
        _converge_control_plane(params, job, has_tools=has_tools)
    if not job.check_mode:
        wait_for(lambda: _shortfall(params, job), job.clock, interval=0.5)
    permissions.make_private([layout.KUBELET_CONFIG] if params["private_files"] else [], job)
    permissions.give_to("etcd", [observe.etcd_data_dir()] if params["etcd_user"] else [], job)
    if params["cluster_name"]:
        _record.keep(job, name=params["cluster_name"], identity=observe.identity(), role=params["role"])
