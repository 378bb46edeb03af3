"""Part of a node's sitecustomize: notes each Ansible module that really ran here, also under no_log or delegation."""

import atexit
import sys


@atexit.register
def _note_module() -> None:
    arguments = getattr(sys.modules.get("ansible.module_utils.basic"), "_ANSIBLE_ARGS", None)
    if arguments:
        import json
        from pathlib import Path

        with Path("/opt/lab/executions").open("a") as log:
            print(json.loads(arguments)["ANSIBLE_MODULE_ARGS"]["_ansible_module_name"], file=log)
