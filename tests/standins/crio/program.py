"""The stand-in as programs on a lab node. Its containers are real: conmon runs them under the real runtime."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from .crictl import Crictl
from .daemon import Crio, Refusal


class RealContainers:
    def start(self, name, runtime, bundle):
        rootfs = Path("/var/lib/crio-standin", name)
        rootfs.mkdir(parents=True)
        shutil.copy("/usr/bin/catatonit", rootfs / "pause")
        spec = {
            **json.loads((bundle / "config.json").read_text()),
            "ociVersion": "1.0.2",
            "root": {"path": str(rootfs)},
            "process": {"args": ["/pause", "-P"], "cwd": "/", "user": {"uid": 0, "gid": 0}},
            "mounts": [
                {"destination": "/proc", "type": "proc", "source": "proc"},
                {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
            ],
            "linux": {
                "cgroupsPath": f"/crio-{name}",
                "resources": {"cpu": {"shares": 2}},
                "namespaces": [{"type": "pid"}, {"type": "mount"}],
            },
        }
        (bundle / "config.json").write_text(json.dumps(spec))
        Path("/var/run/crio/exits").mkdir(parents=True, exist_ok=True)
        reader, writer = os.pipe()
        options = {
            "-b": bundle,
            "-c": name,
            "--exit-dir": "/var/run/crio/exits",
            "-l": bundle / "log",
            "-n": name,
            "-p": bundle / "pidfile",
            "-r": runtime["runtime_path"],
            "--runtime-arg": f"--root={runtime['runtime_root']}",
            "--socket-dir-path": "/var/run/crio",
            "-u": name,
        }
        argv = [runtime["monitor_path"], *(str(word) for pair in options.items() for word in pair)]
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(argv, env={**os.environ, "_OCI_SYNCPIPE": str(writer)}, pass_fds=[writer], check=True, **quiet)
        os.close(writer)
        with os.fdopen(reader) as pipe:
            if message := json.loads(pipe.readline()).get("message"):
                raise Refusal(f"container create failed: {message}")
        subprocess.run([runtime["runtime_path"], "--root", runtime["runtime_root"], "start", name], check=True)

    def delete(self, name, runtime):
        subprocess.run([runtime["runtime_path"], "--root", runtime["runtime_root"], "delete", "-f", name], check=False)


def serve(crio, version):
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    crio.start(version)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.sendto(b"READY=1", os.environ["NOTIFY_SOCKET"])
    signal.sigwait({signal.SIGTERM})
    crio.stop()


def main(program, version):
    crio, argv = Crio(), sys.argv[1:]
    try:
        if program == "crictl":
            sys.stdout.write(Crictl(crio, RealContainers()).command(argv))
        elif argv:
            sys.stdout.write(crio.command(version, argv))
        else:
            serve(crio, version)
    except Refusal as refusal:
        sys.exit(f'level=fatal msg="{refusal}"')
