"""Runs kubeadm: briefly in the foreground, or for minutes under systemd."""

from __future__ import annotations

import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from .._host import files, state, systemd
from .._host.commands import NO_PROXY, run
from .._host.errors import SlipwayError, last_lines
from .._host.formats import to_yaml
from .._host.job import Job
from .._host.waits import wait_for
from . import layout
from .wanted import Document

UNIT = "slipway-kubeadm.service"
# It holds a join token, so it lives in memory and no longer than kubeadm needs it.
_LONG_RUN_CONFIG = "/run/slipway/kubeadm.yaml"


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="slipway-", dir="/run") as directory:
        yield Path(directory)


@contextmanager
def patching(patches: Mapping[str, str]) -> Iterator[Document]:
    """Gives the part of a document that has kubeadm apply these patches, which need not be on the host yet."""
    with scratch() as directory:
        for name, text in patches.items():
            (directory / name).write_text(text, encoding="utf-8")
        yield {"patches": {"directory": str(directory)}} if patches else {}


def kubeadm(
    *args: str, config: Sequence[Document] = (), env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    with scratch() as directory:
        (directory / "config.yaml").write_text(to_yaml(*config), encoding="utf-8")
        option = [f"--config={directory}/config.yaml"] if config else []
        return run([*layout.ANY_KUBEADM, *args, *option], env={**NO_PROXY, **(env or {})})


def validate(config: Sequence[Document]) -> None:
    """Older releases of kubeadm only warn of a key that the kubelet or kube-proxy lacks, and they would ignore it."""
    remedy = "Check kubeadm_cluster_config, kubeadm_kubelet_config and kubeadm_proxy_config."
    try:
        warnings = kubeadm("config", "validate", config=config).stderr
    except SlipwayError as error:
        evidence = error.evidence.partition("To see the stack trace")[0]
        raise SlipwayError("kubeadm refuses its configuration.", evidence=evidence, remedy=remedy) from error
    if unknown := re.findall(r'unknown field \\?"[^"\\]+\\?"', warnings):
        raise SlipwayError(f"kubeadm finds an {', '.join(dict.fromkeys(unknown))}.".replace("\\", ""), remedy=remedy)


def run_to_end(
    action: str,
    job: Job,
    prepare: Callable[[], tuple[list[str], list[Document]]],
    *,
    meanwhile: Callable[[], None] = lambda: None,
) -> None:
    """kubeadm outlives our connection, so that a run which is cut off finds it running, or done.

    `prepare` gives the arguments and the configuration, and is called only if kubeadm has to be started.
    `meanwhile` is called at each look while it runs.
    """
    status = systemd.status(UNIT)
    begun = state.load("intent", "kubeadm") or {}
    if not (job.clock.memo.get(action) or (begun.get("action") == action and status.active)):
        args, config = prepare()
        state.save("intent", "kubeadm", {"action": action, "since": time.time()})
        if config:
            files.write_text(_LONG_RUN_CONFIG, to_yaml(*config), mode=0o600)
            args = [*args, f"--config={_LONG_RUN_CONFIG}"]
        systemd.start_transient(UNIT, [layout.KUBEADM, *args], properties=["RemainAfterExit=yes"])
        job.clock.memo["started"] = True
    job.clock.memo[action] = True
    since = (state.load("intent", "kubeadm") or {})["since"]
    verb = "bootstrap" if action == "found" else action

    def outcome() -> str | None:
        status = systemd.status(UNIT)
        if status.substate == "exited":
            return None
        if status.state == "failed":
            log = systemd.journal(UNIT, since=since, lines=200)
            Path(_LONG_RUN_CONFIG).unlink(missing_ok=True)
            kubelet_log = systemd.journal(layout.KUBELET_UNIT, since=since, lines=5)
            raise SlipwayError(
                f"kubeadm failed to {verb}.",
                evidence="\n".join([last_lines(log, 15), *(["The kubelet says:", kubelet_log] if kubelet_log else [])]),
                remedy="Mend the cause and run again: it goes on from where it stopped.",
            )
        meanwhile()
        return f"kubeadm to {verb}"

    def phase() -> str:
        phases = [line for line in systemd.journal(UNIT, since=since, lines=200).splitlines() if line.startswith("[")]
        return f": {phases[-1][:160] if phases else 'it is starting'}"

    wait_for(outcome, job.clock, interval=0.3, detail=phase)
    Path(_LONG_RUN_CONFIG).unlink(missing_ok=True)


def conclude() -> None:
    state.forget("intent", "kubeadm")
    systemd.stop(UNIT)
