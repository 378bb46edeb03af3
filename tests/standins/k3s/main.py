"""The command line."""

import os
import signal
import sys
from pathlib import Path

from . import agent, process, rotation, server
from .settings import ADMIN_KUBECONFIG, Settings


def _kubectl(arguments):
    os.environ.setdefault("KUBECONFIG", str(ADMIN_KUBECONFIG))
    os.execv(process.PROGRAMS / "kubectl", ["kubectl", *arguments])


def main(version):
    command, *arguments = sys.argv[1:] or ["--help"]
    if Path(sys.argv[0]).name == "kubectl":
        _kubectl(sys.argv[1:])
    elif command == "kubectl":
        _kubectl(arguments)
    elif command in ("--version", "-v"):
        print(f"k3s version {version} (stand-in)\ngo version none")
    elif command == "certificate":
        try:
            rotation.run(arguments)
        except process.Fatal as error:
            sys.exit(str(error))
    elif command in ("server", "agent"):
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        try:
            settings = Settings(command, arguments, version)
            process.log("info", f"Starting k3s {version} (stand-in)")
            (server if command == "server" else agent).run(settings)
        except process.Fatal as error:
            process.log("fatal", str(error))
            sys.exit(1)
        finally:
            process.stop_children()
    else:
        sys.exit(f"No help topic for '{command}'")
