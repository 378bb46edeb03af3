"""A whole CRI-O node in a directory and in this process, for unit tests: programs, units and a process table."""

import shutil
import subprocess
from dataclasses import replace
from itertools import count
from pathlib import Path

from ansible_collections.slipway.k8s.plugins.module_utils._crio import containers, kubelet, paths
from ansible_collections.slipway.k8s.plugins.module_utils._host import staging, systemd, waits

from .crictl import Crictl
from .daemon import Crio, Refusal

CRIO, KUBELET = "crio.service", "kubelet.service"
BUNDLE = ("crio", "crictl", "pinns", "conmon", "conmonrs", "crun", "runc")


class FastClock:
    """Time passes only by sleeping."""

    now = 0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 10)


class Node:
    def __init__(self, root, units, monkeypatch):
        self.root = root
        self.units = units
        self.crio = Crio(root)
        self.crictl = Crictl(self.crio, self)
        # Every command and every start or stop of a unit, in order.
        self.events = []
        # Called before each event: raises to make it fail.
        self.before = lambda event: None
        self.bin_dir = root / "usr/local/bin"
        self._pids = count(100)
        for name, value in vars(paths).items():
            if name.isupper():
                monkeypatch.setattr(paths, name, f"{root}{value}")
        self.add_process(1, ["systemd"])
        monkeypatch.setenv("PATH", f"{root}/usr/bin")
        monkeypatch.setattr("ansible_collections.slipway.k8s.plugins.module_utils._host.commands._SYSTEM_PATH", "/none")
        monkeypatch.setattr(subprocess, "run", self._run)
        monkeypatch.setattr(containers.os, "kill", lambda pid, signal: self._kill(pid))
        monkeypatch.setattr(systemd, "start", self.start_unit)
        monkeypatch.setattr(systemd, "stop", self.stop_unit)
        monkeypatch.setattr(kubelet, "_STEADY_SECONDS", 0)
        monkeypatch.setattr(waits, "time", FastClock())

    def write(self, path, text="", mode=0o755):
        target = self.root / str(path).removeprefix(str(self.root)).lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(text)
        target.chmod(mode)
        return target

    def stage(self, version):
        """Each program is a file that holds its version."""
        release = f"cri-o-{version}-amd64"
        for member in (*(f"bin/{name}" for name in BUNDLE), "contrib/crio.service"):
            path = staging.directory_of(release) / "cri-o" / member
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(version)
            path.chmod(0o755)
        return release

    def install_package(self, version):
        for name in ("crio", "crictl", "conmon", "crun", "runc"):
            self.write(f"/usr/bin/{name}", version)

    @property
    def program(self):
        return next((path for path in (self.bin_dir / "crio", Path(paths.SYSTEM_CRIO)) if path.exists()), None)

    @property
    def default_runtime(self):
        return self.crio.running()["config"]["runtime"]["default_runtime"]

    def run_pod(self, name, **placement):
        return self.crictl.run_pod({"name": name, "namespace": "default", "uid": name}, **placement)

    def pod_names(self):
        return sorted(pod["item"]["metadata"]["name"] for pod in self.crictl.pods().values())

    def _event(self, event):
        self.before(event)
        self.events.append(event)

    def start_unit(self, unit):
        self._event(f"start {unit}")
        if self.units.status(unit).active:
            return
        self.units.start(unit)
        if unit == CRIO and self.units.status(unit).active:
            try:
                self.crio.start(self.program.read_text())
            except Refusal:
                self.units.units[unit] = replace(self.units.status(unit), state="failed")

    def stop_unit(self, unit):
        self._event(f"stop {unit}")
        self.units.stop(unit)
        if unit == CRIO:
            self.crio.stop()

    def add_process(self, pid, argv, cgroup="/init.scope", namespace="mnt:[1]"):
        directory = Path(paths.PROC, str(pid))
        (directory / "ns").mkdir(parents=True)
        (directory / "ns/mnt").symlink_to(namespace)
        (directory / "cmdline").write_text("".join(f"{word}\0" for word in argv))
        (directory / "cgroup").write_text(f"0::{cgroup}\n")

    def processes(self):
        return {int(path.parent.name): path.read_text() for path in Path(paths.PROC).glob("*/cmdline")}

    def _kill(self, pid):
        self._event("kill")
        shutil.rmtree(Path(paths.PROC, str(pid)))

    def _state_of(self, name, runtime_root):
        return self.root / runtime_root.removeprefix(str(self.root)).lstrip("/") / name

    def start(self, name, runtime, bundle):
        monitor, workload = next(self._pids), next(self._pids)
        root = runtime["runtime_root"]
        options = ["-b", bundle, "-c", name, "--exit-dir", "/var/run/crio/exits", "-r", runtime["runtime_path"]]
        self.add_process(monitor, ["/usr/libexec/crio/conmon", *options, "--runtime-arg", f"--root={root}"])
        self.add_process(workload, ["/pause"], f"/kubepods.slice/crio-{name}.scope", "mnt:[2]")
        self._state_of(name, root).mkdir(parents=True)
        (self._state_of(name, root) / "pids").write_text(f"{monitor} {workload}")

    def delete(self, name, runtime):
        """Like the real ones, it is content if it has never heard of the container."""
        state = self._state_of(name, runtime["runtime_root"])
        if state.exists():
            for pid in (state / "pids").read_text().split():
                shutil.rmtree(Path(paths.PROC, pid), ignore_errors=True)
            shutil.rmtree(state)

    def _answer(self, program, arguments):
        if program.name == "crio":
            return self.crio.command(program.read_text(), arguments)
        if program.name == "crictl":
            return self.crictl.command(arguments)
        if "delete" in arguments:
            self.delete(arguments[-1], {"runtime_root": arguments[1]})
        return ""

    def _run(self, argv, *, check, **options):
        program, arguments = Path(argv[0]), list(argv[1:])
        if program.name == "systemctl":
            shown = f"ExecStart={{ path={self.program} ; argv[]={self.program} }}" if self.program else "ExecStart="
            return subprocess.CompletedProcess(argv, 0, shown, "")
        if not program.exists():
            raise FileNotFoundError(2, "No such file or directory")
        verbs = ("version", "status", "config", "pods", "inspectp", "rmp", "create", "delete", "--version")
        try:
            self._event(f"{program.name} {next(word for word in arguments if word in verbs)}")
            done = subprocess.CompletedProcess(argv, 0, self._answer(program, arguments), "")
        except Refusal as refusal:
            done = subprocess.CompletedProcess(argv, 1, "", str(refusal))
        if check:
            done.check_returncode()
        return done
