"""Turning a saved object into one that a server will create. Nothing here does I/O."""

from collections.abc import Sequence
from typing import Any

import msgspec

from ...kube.metadata import OwnerReference
from ..model.objects import COLLECTOR_FINALIZERS
from .entry import TrashEntry

# A restored object names the UID that it had, so that a restore which was cut short can be finished.
RESTORED_FROM = "kfork/restored-from"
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


def body_to_create(entry: TrashEntry, owners: Sequence[OwnerReference]) -> JsonObject:
    """Return a saved object with these owners, and without what belonged to its former life."""
    body = saved_body(entry)
    saved = body["metadata"]
    metadata = {name: value for name, value in saved.items() if name not in _SET_BY_SERVER}
    annotations: JsonObject = saved.get("annotations") or {}
    annotations.pop("kcp.io/cluster", None)
    metadata |= {"annotations": annotations | {RESTORED_FROM: entry.uid}, "ownerReferences": owners}
    if saved.get("deletionTimestamp"):
        # These came with its deletion.
        metadata["finalizers"] = [name for name in saved.get("finalizers") or () if name not in COLLECTOR_FINALIZERS]
    if entry.resource.name == "jobs.batch":
        # The selector that the server made from its old UID is refused, unless it counts as the user's own.
        body["spec"]["manualSelector"] = True
    return body | {"apiVersion": entry.api_version, "kind": entry.kind, "metadata": metadata}


def status_to_restore(entry: TrashEntry) -> object:
    """Return the status that a saved object should get back, if any. The system sets that of a built-in kind."""
    group = entry.resource.group
    is_built_in = "." not in group or group.endswith((".k8s.io", ".kcp.io"))
    return None if is_built_in else saved_body(entry).get("status")


def has_same_content(entry: TrashEntry, live: JsonObject) -> bool:
    """Return whether an object differs from a saved one only in its metadata and status."""
    saved = saved_body(entry)
    return all(saved.get(name) == live.get(name) for name in (saved.keys() | live.keys()) - {"metadata", "status"})
