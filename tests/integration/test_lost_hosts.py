"""A host that becomes unreachable in a task of the user's, for which Ansible runs no rescue."""

import os
import subprocess
import sys
from pathlib import Path

from tests.lab.machine import PROJECT

HOSTS = """
[all]
failing
lost ansible_connection=ssh ansible_host=127.0.0.1 ansible_port=1
sound
[all:vars]
ansible_connection=local
"""
WORK = """
- ansible.builtin.raw: test {{ inventory_hostname }} != failing
"""
PLAYBOOK = """
- hosts: all
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: slipway.k8s.cluster, tasks_from: each_alone.yml}
      vars: {__slipway_work: "{{ playbook_dir }}/work.yml"}
    - ansible.builtin.debug: {msg: "left behind: {{ query('slipway.k8s.plan', 'failed') | sort | join(' and ') }}."}
"""


def test_it_is_noted_as_one_that_failed_is(tmp_path):
    for name, text in {"hosts": HOSTS, "work.yml": WORK, "play.yml": PLAYBOOK}.items():
        (tmp_path / name).write_text(text)
    done = subprocess.run(
        [Path(sys.executable).with_name("ansible-playbook"), "--inventory=hosts", "play.yml"],
        cwd=tmp_path,
        env={**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(PROJECT / "collections")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 4
    assert "left behind: failing and lost." in done.stdout
