"""The addons role, alone: the user's manifests and charts, and nothing on the hosts."""

from __future__ import annotations

from .. import _api_steps
from .._cluster import Cluster
from .._plan import Plan
from .._problems import Problems
from .._step import ApiWave, Step
from .purpose import Purpose


class Addons(Purpose):
    converges = False

    def refuse(self, cluster: Cluster, problems: Problems) -> None:
        if not (cluster.lead and cluster.lead.member.serving):
            problems.error("No server's API answers, so no manifest can be applied. Run site.yml.")

    def api_steps(self, cluster: Cluster, plan: Plan, problems: Problems) -> dict[ApiWave, list[Step]]:
        return _api_steps.for_addons(cluster)

    def summary(self, cluster: Cluster, *, failures: bool) -> str:
        return ""
