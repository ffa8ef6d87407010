"""What to do with an object, given what its owners are worth. These functions only decide."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ..kube.metadata import OwnerReference
from .definitions import CRDS
from .graph import Graph
from .model import FOREGROUND, ORPHAN, Answer, Node, Standing, describe

Policy = Literal["Background", "Foreground", "Orphan"]

LIVING = (Standing.ALIVE, Standing.ORPHANING)
DEAD = (Standing.ABSENT, Standing.WAITING)
_CONTAINERS = ("namespaces", CRDS)


class Delete(NamedTuple):
    policy: Policy
    reason: str


class SetOwners(NamedTuple):
    event: Literal["released", "orphaned", "unblocked"]
    owners: tuple[OwnerReference, ...]
    reason: str


class RemoveFinalizer(NamedTuple):
    finalizer: str
    reason: str


Action = Delete | SetOwners | RemoveFinalizer


def judge(node: Node, answers: Sequence[Answer], has_dependents: bool) -> Action | None:
    """`answers` go with `node.owners`. None means keep."""
    standings = [answer.standing for answer in answers]
    dead = [(ref, answer) for ref, answer in zip(node.owners, answers, strict=True) if answer.standing in DEAD]
    if node.terminating or not dead:
        return None
    reason = "; ".join(f"its owner {describe(reference)} {answer.why}" for reference, answer in dead)
    if len(dead) == len(answers):
        reason += "; the server deletes all that it holds" if node.collection.name in _CONTAINERS else ""
        return Delete(_policy(node, has_dependents and Standing.WAITING in standings), reason)
    if any(standing in LIVING for standing in standings):
        return SetOwners("released", _without(node, [reference for reference, _ in dead]), f"{reason}; another lives")
    return None


def _policy(node: Node, must_go_after_dependents: bool) -> Policy:
    # Any other policy would take the `orphan` finalizer off, and delete what it was put there to keep.
    if ORPHAN in node.finalizers:
        return "Orphan"
    return "Foreground" if must_go_after_dependents or FOREGROUND in node.finalizers else "Background"


def orphan(node: Node, leaving: set[str], dead: Sequence[OwnerReference]) -> SetOwners | None:
    """Cuts an object loose from the owners whose UIDs are `leaving`.

    Its `dead` owners go too. Left behind, one would have it collected as soon as it is orphaned.
    """
    if not (cut := [reference for reference in node.owners if reference.uid in leaving]):
        return None
    reason = f"its owner {', '.join(map(describe, cut))} is deleted with the orphan policy"
    return SetOwners("orphaned", _without(node, [*cut, *dead]), reason)


def _without(node: Node, references: Sequence[OwnerReference]) -> tuple[OwnerReference, ...]:
    return tuple(reference for reference in node.owners if reference not in references)


def blocks(dependent: Node, owner: Node) -> bool:
    """Whether a foreground deletion of `owner` waits for `dependent`. It can't wait for one in another namespace."""
    return owner.namespace in ("", dependent.namespace) and any(
        reference.uid == owner.uid and reference.block_owner_deletion for reference in dependent.owners
    )


def break_cycle(node: Node, graph: Graph) -> SetOwners | None:
    """Makes those references non-blocking by which a foreground deletion has come to wait for itself."""
    closing = {owner.uid for owner in _waiting_for(node, graph) if _is_awaited_by(owner, node, graph)}
    if not closing:
        return None
    owners = tuple(replace(ref, block_owner_deletion=False) if ref.uid in closing else ref for ref in node.owners)
    return SetOwners("unblocked", owners, "it and its owner wait for each other in a cycle of foreground deletions")


def _waiting_for(node: Node, graph: Graph) -> list[Node]:
    owners = (owner for reference in node.owners for owner in graph.with_uid(reference.uid))
    return [owner for owner in owners if owner.standing is Standing.WAITING and blocks(node, owner)]


def _is_awaited_by(start: Node, goal: Node, graph: Graph) -> bool:
    pending, seen = [start], {start.uid}
    while pending and goal.uid not in seen:
        further = [owner for owner in _waiting_for(pending.pop(), graph) if owner.uid not in seen]
        seen.update(owner.uid for owner in further)
        pending += further
    return goal.uid in seen


def outcome(node: Node, action: Action) -> Node | None:
    """What the server makes of an action. None if the object goes."""
    match action:
        case SetOwners(owners=owners):
            return replace(node, owners=owners)
        case RemoveFinalizer(finalizer=finalizer):
            finalizers = tuple(name for name in node.finalizers if name != finalizer)
        case Delete(policy=policy):
            added = {"Orphan": (ORPHAN,), "Foreground": (FOREGROUND,)}.get(policy, ())
            finalizers = (*(name for name in node.finalizers if name not in (ORPHAN, FOREGROUND)), *added)
    return replace(node, finalizers=finalizers, terminating=True) if finalizers else None
