"""Every role has a scenario, and what the scenarios are held to is what Ansible really did."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.lab.machine import PROJECT, LabError, run
from tests.lab.role_coverage import converging, roles_listed_in
from tests.lab.scenarios import SCENARIOS, scenario_names


def test_every_role_is_used_alone_by_a_scenario():
    roles = {f"slipway.k8s.{path.name}" for path in (PROJECT / "roles").iterdir()}
    assert roles_listed_in(SCENARIOS / name for name in scenario_names()) == roles


def test_only_a_real_run_that_ends_well_counts(tmp_path):
    def play(*arguments, **hosts_by_role):
        for role in hosts_by_role:
            (tmp_path / f"roles/{role}/tasks").mkdir(parents=True)
            (tmp_path / f"roles/{role}/tasks/main.yml").write_text(f"- assert: {{that: '{role != 'failed'}'}}")
        plays = [{"hosts": hosts, "gather_facts": False, "roles": [role]} for role, hosts in hosts_by_role.items()]
        (tmp_path / "play.yml").write_text(json.dumps(plays))
        program = Path(sys.executable).with_name("ansible-playbook")
        run(program, "play.yml", *arguments, cwd=tmp_path, env=os.environ, check=False)

    with (
        pytest.raises(LabError, match=r"roles: checked, failed, hostless$"),
        converging({"applied", "checked", "failed", "hostless"}),
    ):
        play(applied="localhost", hostless="nobody")
        play("--check", checked="localhost")
        play(failed="localhost")
