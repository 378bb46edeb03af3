"""Makes objects present or absent, with a diff between what is live and what the API would store."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._host.formats import to_yaml
from .._host.job import Job
from .._host.redact import MASK, redact_data
from .api import Api, Object, Ref, UnknownKind, persist

_BOOKKEEPING = ("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp")
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# Other objects cannot exist without these.
_FOUNDATIONS = ("Namespace", "CustomResourceDefinition")


def essence(item: Object) -> Object:
    metadata = {key: value for key, value in item["metadata"].items() if key not in _BOOKKEEPING}
    annotations = {
        key: value for key, value in (metadata.pop("annotations", None) or {}).items() if key != _LAST_APPLIED
    }
    if annotations:
        metadata["annotations"] = annotations
    return {**{key: value for key, value in item.items() if key != "status"}, "metadata": metadata}


def shown(item: Object | None, old: Object | None = None) -> str:
    if item is None:
        return ""
    masked: dict[str, Any] = redact_data(essence(item))
    if item["kind"] == "Secret":
        for section in ("data", "stringData"):
            previous = (old or item).get(section) or {}
            for key, value in (item.get(section) or {}).items():
                masked[section][key] = MASK if previous.get(key) == value else f"{MASK} (new)"
    return to_yaml(masked)


def _by_ref(items: Iterable[Object]) -> dict[Ref, Object]:
    return {Ref.of(item): item for item in items}


def _counterpart(item: Object, stored: Mapping[Ref, Object]) -> Object | None:
    """The API fills in a missing namespace, and drops that of a cluster-wide object."""
    ref = Ref.of(item)
    candidates = (ref, replace(ref, namespace="" if ref.namespace else "default"))
    return next((stored[candidate] for candidate in candidates if candidate in stored), None)


def _apply_together(api: Api, objects: Sequence[Object], job: Job) -> None:
    live = _by_ref(api.find([Ref.of(item) for item in objects]))
    previews = _by_ref(api.apply([item for item in objects if _counterpart(item, live)], dry_run=True))
    changed = []
    for item in objects:
        old, new = _counterpart(item, live), _counterpart(item, previews) or item
        if old is None or essence(old) != essence(new):
            changed.append(item)
            what = f"{'update' if old else 'create'} {Ref.of(item)}"
            if what not in job.changes:
                job.change(what, before=shown(old), after=shown(new, old))
    if not job.check_mode:
        api.apply(changed)


def ensure_present(api: Api, objects: Sequence[Object], job: Job) -> None:
    foundations = [item for item in objects if item["kind"] in _FOUNDATIONS]
    others = [item for item in objects if item["kind"] not in _FOUNDATIONS]
    persist(lambda: _apply_together(api, foundations, job), job.clock)
    # A kind is served a moment after its definition is stored.
    defines_kinds = any(item["kind"] == "CustomResourceDefinition" for item in foundations)
    persist(lambda: _apply_together(api, others, job), job.clock, also=(UnknownKind,) if defines_kinds else ())


def ensure_absent(api: Api, refs: Sequence[Ref], job: Job) -> None:
    """In the order given."""

    def attempt() -> None:
        order = {(ref.kind, ref.name): place for place, ref in enumerate(refs)}
        for item in sorted(api.find(refs), key=lambda item: order[item["kind"], item["metadata"]["name"]]):
            if not item["metadata"].get("deletionTimestamp") and job.change(f"delete {Ref.of(item)}"):
                api.delete(Ref.of(item))

    persist(attempt, job.clock)
