"""The results of `explain` and `graph`, as plain data."""

from dataclasses import dataclass
from typing import Literal

from ...core.findings import Finding
from ...core.notes import Note
from ..model.objects import ObjectKey, OwnerState

ObjectVerdict = Literal[
    "unowned", "owned", "garbage", "in-doubt", "ignored", "waiting", "orphaning", "held", "terminating"
]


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


@dataclass(frozen=True)
class ObjectExplanation:
    """Why one object is still there."""

    object: InspectedObject
    verdict: ObjectVerdict
    summary: Note


@dataclass(frozen=True)
class ExplainResult:
    """Why an object is still there, and what its deletion waits for."""

    # Empty on plain Kubernetes.
    cluster: str
    explanation: ObjectExplanation
    # The dependents that its deletion waits for, directly or through others, the nearest first.
    blockers: list[ObjectExplanation]
    # One error for each kind that could not be listed.
    findings: list[Finding]


@dataclass(frozen=True)
class GraphResult:
    """Who owns whom."""

    # Empty on plain Kubernetes.
    cluster: str
    # Sorted by resource, namespace and name.
    objects: list[InspectedObject]
    # One error for each kind that could not be listed.
    findings: list[Finding]
