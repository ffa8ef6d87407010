"""The deletion rules: what to do with an object, given the states of its owners. These functions only decide."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ...core.notes import Note
from ...kube.metadata import OwnerReference
from . import messages
from .containers import is_container
from .graph import OwnerGraphView
from .objects import (
    DEAD_STATES,
    FOREGROUND_FINALIZER,
    LIVING_STATES,
    ORPHAN_FINALIZER,
    ObjectNode,
    OwnerLookup,
    OwnerState,
    owner_label,
)

PropagationPolicy = Literal["Background", "Foreground", "Orphan"]

_POLICY_FINALIZERS = {"Orphan": ORPHAN_FINALIZER, "Foreground": FOREGROUND_FINALIZER}
# The dependents of one owner all get the same reason, so it is rendered once for all of them.
_CACHED_REASONS = 256


class Delete(NamedTuple):
    """The action of deleting an object."""

    policy: PropagationPolicy
    reason: Note


class SetOwners(NamedTuple):
    """The action of replacing an object's owner references."""

    # What the log calls this change.
    event: Literal["released", "orphaned", "unblocked"]
    owners: tuple[OwnerReference, ...]
    reason: Note


class RemoveFinalizer(NamedTuple):
    """The action of removing one of the collector's two finalizers from an object."""

    finalizer: str
    reason: Note


WriteAction = Delete | SetOwners | RemoveFinalizer

FINISH_FOREGROUND_DELETION = RemoveFinalizer(FOREGROUND_FINALIZER, messages.NO_BLOCKING_DEPENDENTS())
FINISH_ORPHAN_DELETION = RemoveFinalizer(ORPHAN_FINALIZER, messages.NO_DEPENDENTS())


def decide_by_owners(node: ObjectNode, lookups: Sequence[OwnerLookup], *, has_dependents: bool) -> WriteAction | None:
    """Decide what to do with an object, given one lookup for each of `node.owners`. None means to leave it alone.

    It is deleted if all its owners are dead. If some are dead and another lives, it loses the dead references. If the
    others are only in doubt, it keeps them all.
    """
    dead = tuple(pair for pair in zip(node.owners, lookups, strict=True) if pair[1].state in DEAD_STATES)
    if node.terminating or not dead:
        return None
    reason = describe_owners(dead)
    if len(dead) == len(lookups):
        if is_container(node):
            reason = messages.CONTENTS_DELETED_TOO(reason=reason)
        must_go_after_dependents = has_dependents and any(lookup.state is OwnerState.WAITING for lookup in lookups)
        return Delete(_propagation_policy(node, must_go_after_dependents), reason)
    if any(lookup.state in LIVING_STATES for lookup in lookups):
        remaining = _owners_without(node, [reference for reference, _ in dead])
        return SetOwners("released", remaining, messages.ANOTHER_OWNER_LIVES(reason=reason))
    return None


@lru_cache(maxsize=_CACHED_REASONS)
def describe_owners(owners: tuple[tuple[OwnerReference, OwnerLookup], ...]) -> Note:
    """Return one note that gives the state of each of these owners of an object."""
    notes = [messages.ITS_OWNER(owner=owner_label(reference), why=lookup.why) for reference, lookup in owners]
    if len(notes) == 1:
        return notes[0]
    return messages.ITS_OWNERS(states="; ".join(map(str, notes)))


def _propagation_policy(node: ObjectNode, must_go_after_dependents: bool) -> PropagationPolicy:
    own = policy_of_finalizers(node)
    # Any other policy would take the `orphan` finalizer off, and delete what it was put there to keep.
    return "Foreground" if must_go_after_dependents and own != "Orphan" else own


def policy_of_finalizers(node: ObjectNode) -> PropagationPolicy:
    """Return the policy that an object's own finalizers ask for."""
    if ORPHAN_FINALIZER in node.finalizers:
        return "Orphan"
    return "Foreground" if FOREGROUND_FINALIZER in node.finalizers else "Background"


def orphan(node: ObjectNode, orphaning_uids: set[str], dead_owners: Sequence[OwnerReference]) -> SetOwners | None:
    """Decide to remove an object's references to the owners that are orphaning it. Return None if it has none.

    The references to its `dead_owners` go too. One that was left behind would have the orphan collected at once.
    """
    orphaning = tuple(reference for reference in node.owners if reference.uid in orphaning_uids)
    if not orphaning:
        return None
    return SetOwners("orphaned", _owners_without(node, [*orphaning, *dead_owners]), _orphaning_reason(orphaning))


@lru_cache(maxsize=_CACHED_REASONS)
def _orphaning_reason(owners: tuple[OwnerReference, ...]) -> Note:
    return messages.ORPHANED_BY(owners=[owner_label(reference) for reference in owners])


def _owners_without(node: ObjectNode, references: Sequence[OwnerReference]) -> tuple[OwnerReference, ...]:
    return tuple(reference for reference in node.owners if reference not in references)


def blocks(dependent: ObjectNode, owner: ObjectNode) -> bool:
    """Return whether a foreground deletion of `owner` must wait for `dependent`.

    A namespaced owner never waits for an object outside its namespace.
    """
    return owner.namespace in ("", dependent.namespace) and any(
        reference.uid == owner.uid and reference.block_owner_deletion for reference in dependent.owners
    )


def blocking_dependents(owner: ObjectNode, graph: OwnerGraphView) -> list[ObjectNode]:
    """Return the dependents that an object waits for. There are none unless it is being deleted in the foreground."""
    if owner.state is not OwnerState.WAITING:
        return []
    return [dependent for dependent in graph.dependents(owner.uid) if blocks(dependent, owner)]


def break_cycle(node: ObjectNode, graph: OwnerGraphView) -> SetOwners | None:
    """Decide to make non-blocking the references through which a foreground deletion waits for itself.

    Return None if the object is in no such cycle.
    """
    in_cycle = {owner.uid for owner in owners_waiting_for(node, graph) if _waits_for(node, owner, graph)}
    if not in_cycle:
        return None
    owners = tuple(
        replace(reference, block_owner_deletion=False) if reference.uid in in_cycle else reference
        for reference in node.owners
    )
    return SetOwners("unblocked", owners, messages.FOREGROUND_CYCLE())


def owners_waiting_for(node: ObjectNode, graph: OwnerGraphView) -> list[ObjectNode]:
    """Return the owners whose foreground deletion this object blocks."""
    owners = (owner for reference in node.owners for owner in graph.with_uid(reference.uid))
    return [owner for owner in owners if owner.state is OwnerState.WAITING and blocks(node, owner)]


def _waits_for(waiter: ObjectNode, awaited: ObjectNode, graph: OwnerGraphView) -> bool:
    """Return whether `waiter` is `awaited`, or waits for it through a chain of foreground deletions."""
    pending = [awaited]
    seen = {awaited.uid}
    while pending and waiter.uid not in seen:
        further = [owner for owner in owners_waiting_for(pending.pop(), graph) if owner.uid not in seen]
        seen.update(owner.uid for owner in further)
        pending += further
    return waiter.uid in seen


def predict(node: ObjectNode, action: WriteAction) -> ObjectNode | None:
    """Return the object as the server would leave it after an action, or None if the server would remove it."""
    match action:
        case SetOwners(owners=owners):
            return replace(node, owners=owners)
        case RemoveFinalizer(finalizer=finalizer):
            finalizers = [name for name in node.finalizers if name != finalizer]
        case Delete(policy=policy):
            finalizers = [name for name in node.finalizers if name not in _POLICY_FINALIZERS.values()]
            if policy in _POLICY_FINALIZERS:
                finalizers.append(_POLICY_FINALIZERS[policy])
    if not finalizers:
        return None
    return replace(node, finalizers=tuple(finalizers), terminating=True)
