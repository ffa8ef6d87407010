"""Reading and comparing saved objects, and turning one into what a server will create. Nothing here does I/O."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from ...kube.metadata import OwnerReference
from ..model.objects import COLLECTOR_FINALIZERS
from .entry import TrashEntry

# A restored object has these annotations, so that a later restore can go on where this one ended. Each lists UIDs:
# those that the object has had, and those of the saved owners that it does not name because they were not back yet.
RESTORED_FROM = "kfork/restored-from"
UNLINKED_OWNERS = "kfork/unlinked-owners"
_MAX_FORMER_UIDS = 20
_KCP_CLUSTER = "kcp.io/cluster"
# The fields of the metadata that only the server sets.
_SET_BY_SERVER = (
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
)

JsonObject = dict[str, Any]


def saved_body(entry: TrashEntry) -> JsonObject:
    """Return an object as it was saved."""
    return msgspec.json.decode(entry.object, type=JsonObject)


def uids_in(body: JsonObject, annotation: str) -> list[str]:
    """Return the UIDs that one of the two annotations lists."""
    return [uid for uid in _strings(body, "annotations").get(annotation, "").split(",") if uid]


def former_uids(entry: TrashEntry) -> list[str]:
    """Return the UIDs that a saved object has had, the latest first."""
    return [entry.uid, *uids_in(saved_body(entry), RESTORED_FROM)][:_MAX_FORMER_UIDS]


def body_to_create(
    entry: TrashEntry, owners: Sequence[OwnerReference], unlinked: Iterable[OwnerReference]
) -> JsonObject:
    """Return a saved object with these owners, and without what belonged to its former life."""
    body = saved_body(entry)
    saved = body["metadata"]
    metadata = {name: value for name, value in saved.items() if name not in _SET_BY_SERVER}
    annotations = _own_annotations(body) | {RESTORED_FROM: ",".join(former_uids(entry))}
    if uids := ",".join(reference.uid for reference in unlinked):
        annotations[UNLINKED_OWNERS] = uids
    metadata |= {"annotations": annotations, "ownerReferences": owners}
    if saved.get("deletionTimestamp"):
        # These came with its deletion.
        metadata["finalizers"] = [name for name in saved.get("finalizers") or () if name not in COLLECTOR_FINALIZERS]
    return body | {"apiVersion": entry.api_version, "kind": entry.kind, "metadata": metadata}


def status_to_restore(entry: TrashEntry) -> object:
    """Return the status that a saved object should get back, if any. The system sets that of a built-in kind."""
    group = entry.resource.group
    is_built_in = "." not in group or group.endswith((".k8s.io", ".kcp.io"))
    return None if is_built_in else saved_body(entry).get("status")


def lacks_nothing(live: JsonObject, entry: TrashEntry) -> bool:
    """Return whether an object has a saved one's content, and at least its labels and annotations."""
    saved = saved_body(entry)
    return (
        _content(live) == _content(saved)
        and _strings(live, "labels").items() >= _strings(saved, "labels").items()
        and _own_annotations(live).items() >= _own_annotations(saved).items()
    )


def is_unchanged_but_for_deletion(earlier: TrashEntry, later: TrashEntry) -> bool:
    """Return whether two copies of an object differ at most in what its deletion does to it."""

    def essence(entry: TrashEntry) -> tuple[object, ...]:
        body = saved_body(entry)
        owners = {owner["uid"] for owner in body["metadata"].get("ownerReferences") or ()}
        return _content(body), body.get("status"), _strings(body, "labels"), _own_annotations(body), owners

    return essence(earlier) == essence(later)


def _content(body: JsonObject) -> JsonObject:
    return {name: value for name, value in body.items() if name not in ("metadata", "status")}


def _strings(body: JsonObject, field: str) -> dict[str, str]:
    return body["metadata"].get(field) or {}


def _own_annotations(body: JsonObject) -> dict[str, str]:
    """Return an object's annotations, without those that kcp and a restore add."""
    added = (_KCP_CLUSTER, RESTORED_FROM, UNLINKED_OWNERS)
    return {name: value for name, value in _strings(body, "annotations").items() if name not in added}
