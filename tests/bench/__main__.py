"""python -m tests.bench"""

from __future__ import annotations

import argparse
import itertools
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path

from tests.lab.lab import Lab
from tests.lab.machine import CACHE, LabError, locked, say
from tests.lab.supplies import fetch_supplies

from .report import Round, table
from .rounds import SETTINGS, SIZES, run_round


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description="Measure runs on lab hosts.")
    add = parser.add_argument
    add("--sizes", nargs="+", type=int, default=[6, 30, 100], metavar="HOSTS", help="default: 6 30 100")
    add("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS), help="default: both")
    add("--playbook", action="append", type=Path, default=[], help="another playbook, run twice on empty hosts")
    add("--extra-vars", action="append", default=[], metavar="VARS", help="for those, as for ansible-playbook")
    arguments = parser.parse_args()
    if not set(arguments.sizes).issubset(SIZES):
        parser.error(f"a size is from {SIZES[0]} to {SIZES[-1]} hosts")
    for playbook in itertools.filterfalse(Path.is_file, arguments.playbook):
        parser.error(f"there is no playbook {playbook}")
    return arguments


def main(arguments: argparse.Namespace) -> None:
    if os.geteuid():
        raise LabError("the lab needs root")
    fetch_supplies()
    lab, log = Lab("bench"), CACHE / "bench.log"
    extra = [f"--extra-vars={each}" for each in arguments.extra_vars]
    rounds: list[Round] = []
    say(f"Ansible's output goes to {log}")
    with locked("containers"):
        try:
            with log.open("w") as output, redirect_stdout(output):
                for size, settings in itertools.product(arguments.sizes, arguments.settings):
                    rounds.append(run_round(lab, size, settings, arguments.playbook, extra))
        finally:
            print(table(rounds), flush=True)
            lab.down()


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except LabError as error:
        say(str(error))
        sys.exit(1)
