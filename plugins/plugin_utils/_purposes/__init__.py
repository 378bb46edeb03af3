"""What a run is for. Each playbook names its purpose, and the phases ask it where runs differ."""

from __future__ import annotations

from .addons import Addons
from .growth import Growth
from .purpose import Purpose
from .reboot import Reboot
from .removal import Removal
from .renewal import Renewal
from .reset import Reset
from .restore import Restoration
from .snapshot import Snapshot
from .status import Status
from .token_rotation import TokenRotation
from .validation import Validation

SITE = Purpose()
PURPOSES: dict[str, Purpose] = {
    "run": SITE,
    "add": Growth(),
    "addons": Addons(),
    "destroy": Reset(),
    "download": SITE,
    "reboot": Reboot(),
    "remove": Removal(),
    "renew": Renewal(),
    "restore": Restoration(),
    "snapshot": Snapshot(),
    "rotate_token": TokenRotation(),
    "status": Status(),
    "validate": Validation(),
}

__all__ = ["PURPOSES", "SITE", "Purpose"]
