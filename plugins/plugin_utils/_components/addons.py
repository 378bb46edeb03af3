"""The user's own manifests."""

from __future__ import annotations

from ...module_utils._kube.api import Object
from .. import _manifests
from .._component import ApiWave, Component, Step, api_step
from .._problems import Problems
from .._spec import Cluster


class Addons(Component):
    role = "addons"
    cluster_wide = ("slipway_manifests",)

    def check(self, cluster: Cluster, problems: Problems) -> None:
        # Decide has loaded them by the time that it checks again.
        if not cluster.manifests:
            _manifests.check(cluster, problems)

    def objects(self, cluster: Cluster, *, network: bool) -> list[Object]:
        return [item for each in cluster.manifests if each.present and each.cni == network for item in each.objects]

    def api_steps(self, cluster: Cluster, wave: ApiWave) -> list[Step]:
        unwanted = [item for each in cluster.manifests if not each.present for item in each.objects]
        if wave != "finish" or not unwanted:
            return []
        return [api_step(cluster, "kube_objects", "delete add-ons", objects=unwanted[::-1], state="absent")]
