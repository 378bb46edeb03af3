"""The commands that every run asks for. They answer before the rest is loaded, which takes Python a while."""

import os
import sys
from pathlib import Path

from .paths import ADMIN_KUBECONFIG, PROGRAMS


def _kubectl(arguments):
    os.environ.setdefault("KUBECONFIG", str(ADMIN_KUBECONFIG))
    os.execv(PROGRAMS / "kubectl", ["kubectl", *arguments])


def start(version):
    command, *arguments = sys.argv[1:] or ["--help"]
    if Path(sys.argv[0]).name == "kubectl":
        _kubectl(sys.argv[1:])
    elif command == "kubectl":
        _kubectl(arguments)
    elif command in ("--version", "-v"):
        print(f"k3s version {version} (stand-in)\ngo version none")
    else:
        from .main import main

        main(version)
