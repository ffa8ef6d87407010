"""The results of `explain`, `graph` and `impact`, as plain data."""

from dataclasses import dataclass
from typing import Literal

from ...core.findings import Finding
from ...core.notes import Note
from ..model.location import Location
from ..model.objects import ObjectKey, OwnerState

ObjectVerdict = Literal[
    "unowned", "owned", "garbage", "in-doubt", "ignored", "waiting", "orphaning", "held", "terminating", "pending",
    # These are only in the result of `impact`.
    "deleted", "delayed", "uncertain", "orphaned",
]  # fmt: skip
_NOWHERE = Location()


@dataclass(frozen=True, kw_only=True)
class InspectedOwner:
    """One owner reference of an object, and what it leads to."""

    api_version: str
    kind: str
    name: str
    uid: str
    # Whether the reference sets `blockOwnerDeletion`.
    blocking: bool
    state: OwnerState
    # The evidence for the state, as the end of a sentence that begins with the owner.
    why: Note
    # The `key` of the owner, if it was found.
    key: ObjectKey | None


@dataclass(frozen=True, kw_only=True)
class InspectedObject:
    """An object as it was read, with its owners."""

    # The name of its resource, and its UID. Together they identify it within the cluster.
    key: ObjectKey
    api_version: str
    kind: str
    # Empty if it is cluster-scoped.
    namespace: str
    name: str
    uid: str
    terminating: bool
    finalizers: tuple[str, ...]
    owners: tuple[InspectedOwner, ...]
    # Its cluster, which differs from that of the result if it is inside a Workspace.
    location: Location = _NOWHERE


@dataclass(frozen=True)
class ObjectExplanation:
    """Why one object is still there, or what a deletion would do to it."""

    object: InspectedObject
    verdict: ObjectVerdict
    summary: Note


@dataclass(frozen=True)
class ExplainResult:
    """Why an object is still there, and what its deletion waits for."""

    # Empty on plain Kubernetes.
    cluster: str
    explanation: ObjectExplanation
    # The objects that its deletion waits for, directly or through others, the nearest first.
    blockers: list[ObjectExplanation]
    # One error for each kind that could not be listed.
    findings: list[Finding]
    location: Location = _NOWHERE


@dataclass(frozen=True)
class GraphResult:
    """Who owns whom."""

    # Empty on plain Kubernetes.
    cluster: str
    # Sorted by resource, namespace and name.
    objects: list[InspectedObject]
    # One error for each kind that could not be listed.
    findings: list[Finding]
    location: Location = _NOWHERE


@dataclass(frozen=True)
class ImpactResult:
    """What deleting an object would take with it."""

    location: Location
    # The object itself, and all that would go with it, also what goes only once the `blocking` objects let go.
    deleted: list[ObjectExplanation]
    # The dependents of those that would stay.
    kept: list[ObjectExplanation]
    # The objects that would hold up a part of the deletion.
    blocking: list[ObjectExplanation]
    # One error for each kind that could not be listed.
    findings: list[Finding]
