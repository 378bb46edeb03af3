"""validate.yml: Check alone, also of the variables that only other playbooks read."""

from __future__ import annotations

from .._cluster import Cluster
from .._problems import Problems
from .growth import Growth
from .purpose import Purpose


class Validation(Purpose):
    def check(self, cluster: Cluster, problems: Problems) -> None:
        Growth().check(cluster, problems)
