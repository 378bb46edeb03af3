"""python -m tests.bench"""

from __future__ import annotations

import argparse
import itertools
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from tests.lab.lab import Lab
from tests.lab.machine import CACHE, PROJECT, LabError, locked, say
from tests.lab.playbook import run_playbook
from tests.lab.supplies import fetch_supplies

from . import features
from .features.bench import Bench
from .report import Round, features_table, table
from .rounds import SETTINGS, SIZES, run_round


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description="Measure runs on lab hosts.")
    add = parser.add_argument
    add("--sizes", nargs="+", type=int, metavar="HOSTS", help="default: 6 30 100, or none with --features")
    add("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS), help="default: both")
    add("--playbook", action="append", type=Path, default=[], help="another playbook, run twice on empty hosts")
    add("--extra-vars", action="append", default=[], metavar="VARS", help="for those, as for ansible-playbook")
    add("--features", nargs="+", choices=features.NAMES, default=[], help="time these, with the first of the settings")
    add("--runs", type=int, default=3, metavar="N", help="each figure is the median of so many; default: 3")
    add("--one-build", action="store_true", help="build each size once, and repeat only the runs that follow")
    arguments = parser.parse_args()
    arguments.sizes = arguments.sizes or ([] if arguments.features else [6, 30, 100])
    if not 1 <= arguments.runs <= 9:
        parser.error("--runs is from 1 to 9")
    if not set(arguments.sizes).issubset(SIZES):
        parser.error(f"a size is from {SIZES[0]} to {SIZES[-1]} hosts")
    for playbook in itertools.filterfalse(Path.is_file, arguments.playbook):
        parser.error(f"there is no playbook {playbook}")
    return arguments


def _keep_bytecode(lab: Lab) -> None:
    """As a user's controller does, but outside the checkout, into which root writes nothing."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(CACHE / "bytecode")
    lab.open()
    run_playbook(lab, "playbooks/validate.yml", inventory=PROJECT / "inventory/kubeadm.yml")


def _time_features(bench: Bench, names: Sequence[str]) -> list[str]:
    """Returns those that have failed, which do not keep the others from their turn."""
    sys.path.append(str(PROJECT / "collections"))
    failed = []
    for name in names:
        try:
            import_module(f"{features.__name__}.{name}").run(bench)
        except LabError as error:
            say(f"{name}: {error}")
            failed.append(name)
    return failed


def main(arguments: argparse.Namespace) -> None:
    if os.geteuid():
        raise LabError("the lab needs root")
    fetch_supplies()
    lab, log = Lab("bench"), CACHE / "bench.log"
    extra = [f"--extra-vars={each}" for each in arguments.extra_vars]
    rounds: list[Round] = []
    bench = Bench(lab, range(arguments.runs))
    say(f"Ansible's output goes to {log}, with what each task has cost")
    os.environ["ANSIBLE_CALLBACK_PLUGINS"] = str(Path(__file__).with_name("callbacks"))
    with locked("containers"):
        try:
            with log.open("w") as output, redirect_stdout(output):
                _keep_bytecode(lab)
                for size, settings in itertools.product(arguments.sizes, arguments.settings):
                    repeating = {"runs": arguments.runs, "one_build": arguments.one_build}
                    rounds.append(run_round(lab, size, settings, arguments.playbook, extra, **repeating))
                os.environ["ANSIBLE_CONFIG"] = str(SETTINGS[arguments.settings[0]])
                if failed := _time_features(bench, arguments.features):
                    raise LabError(f"these features have failed: {', '.join(failed)}")
        finally:
            tables = [table(rounds)] * bool(arguments.sizes) + [features_table(bench.rows)] * bool(arguments.features)
            print(*tables, sep="\n\n", flush=True)
            lab.down()


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except LabError as error:
        say(str(error))
        sys.exit(1)
