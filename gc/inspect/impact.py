"""`gc impact`: what deleting an object would take with it, found by playing the deletion through."""

from functools import partial

from ...core.notes import Note
from ..model import rules
from ..model.cascade import Cascade, ClusterPicture
from ..model.containers import endpoints_of, is_container
from ..model.objects import DEAD_STATES, LIVING_STATES, ObjectKey, ObjectNode, OwnerState
from . import messages
from .results import ImpactResult, ObjectExplanation, ObjectVerdict
from .snapshot import OwnershipSnapshot, reachable

# These stand for whatever blocks the deletion inside a Workspace, and for an API that keeps a Namespace from being
# emptied. No real finalizer has a space.
_BLOCKED_INSIDE = "its logical cluster"
_UNDISCOVERED = "a broken API"


async def impact_of(
    snapshot: OwnershipSnapshot, kind_and_name: str, namespace: str, policy: rules.PropagationPolicy
) -> ImpactResult:
    """Read the object KIND/NAME and all that is below it, and predict what deleting it with a policy would do."""
    result = await _predict(
        snapshot, await snapshot.read_object(kind_and_name, namespace), rules.Delete(policy, messages.DELETED_BY_USER())
    )
    result.findings.extend(snapshot.scope_warnings())
    return result


async def _predict(snapshot: OwnershipSnapshot, target: ObjectNode, deletion: rules.Delete) -> ImpactResult:
    await snapshot.list_objects(target.namespace)
    below = await reachable(target, partial(_right_below, snapshot))
    await snapshot.resolve_owners()
    inside: dict[ObjectKey, ImpactResult] = {}
    for node in below:
        if (
            node.key in snapshot.contents
            and snapshot.contents[node.key].cluster
            and (entered := await snapshot.enter(node))
        ):
            inside[node.key] = await _predict(*entered, rules.Delete("Background", messages.ITS_WORKSPACE_GOES()))
    picture = _picture(snapshot, blocked_inside={key for key, result in inside.items() if result.blocking})
    outcomes = [_Outcome(picture, target, deletion, orphans_first=choice) for choice in (True, False)]
    result = ImpactResult(snapshot.location, deleted=[], kept=[], blocking=[], findings=snapshot.findings())

    def add(rows: list[ObjectExplanation], node: ObjectNode, explained: tuple[ObjectVerdict, Note] | None) -> None:
        if explained:
            rows.append(ObjectExplanation(snapshot.inspected(node), *explained))

    going = {node.uid for node in below if any(outcome.deletes(node) for outcome in outcomes)}
    for node in below:
        deleting = [outcome for outcome in outcomes if outcome.deletes(node)]
        outcome = (deleting or outcomes)[0]
        if deleting:
            add(result.deleted, node, outcome.why_deleted(node, is_certain=len(deleting) == len(outcomes)))
            if inner := inside.get(node.key):
                result.deleted.extend(inner.deleted)
                result.blocking.extend(inner.blocking)
                result.findings.extend(inner.findings)
        elif any(reference.uid in going for reference in node.owners):
            add(result.kept, node, outcome.why_kept(node))
        add(result.blocking, node, outcome.why_blocking(node, sorted(snapshot.kinds.all_failures)))
    return result


async def _right_below(snapshot: OwnershipSnapshot, node: ObjectNode) -> list[ObjectNode]:
    """Return an object's contents and its dependents."""
    contents = await snapshot.list_contents(node) if is_container(node) else []
    if endpoints := endpoints_of(node):
        contents = endpoints.select(snapshot.graph)
    return [*contents, *snapshot.graph.dependents(node.uid)]


def _picture(snapshot: OwnershipSnapshot, blocked_inside: set[ObjectKey]) -> ClusterPicture:
    other_owners = {
        (key, link.reference.uid): link.lookup
        for key, links in snapshot.links.items()
        for link in links
        if not link.owner
    }
    contents = dict(snapshot.contents)
    for key, held in snapshot.contents.items():
        if key in blocked_inside:
            contents[key] = held._replace(finalizers=(_BLOCKED_INSIDE,))
        elif held.namespace and snapshot.kinds.all_failures:
            contents[key] = held._replace(finalizers=(*held.finalizers, _UNDISCOVERED))
    return ClusterPicture(list(snapshot.graph), other_owners, snapshot.kinds.collected, contents)


class _Outcome:
    """A cascade that has run to its end, with other controllers removing their finalizers as late as they can."""

    def __init__(
        self, picture: ClusterPicture, target: ObjectNode, deletion: rules.Delete, *, orphans_first: bool
    ) -> None:
        self._collected = picture.collected
        self._cascade = cascade = Cascade(picture, orphans_first=orphans_first)
        cascade.delete(target.key, deletion)
        # The objects that are still there while no other controller acts.
        self._lingering = {node.key for node in cascade.graph}
        self._held: dict[ObjectKey, list[str]] = {}
        while held := cascade.held():
            self._held |= held
            cascade.release(held)

    def deletes(self, node: ObjectNode) -> bool:
        """Return whether an object is deleted, even if its deletion does not finish."""
        return node.terminating or node.key in self._cascade.deleted

    def why_deleted(self, node: ObjectNode, *, is_certain: bool) -> tuple[ObjectVerdict, Note]:
        """Explain an object that `deletes` holds for."""
        reason = self._cascade.deleted.get(node.key) or messages.ALREADY_TERMINATING()
        if not is_certain:
            return "uncertain", messages.MAY_GO(reason=reason)
        if node.key in self._lingering:
            return "delayed", messages.GOES_LATER(reason=reason)
        return "deleted", messages.GOES(reason=reason)

    def why_kept(self, node: ObjectNode) -> tuple[ObjectVerdict, Note]:
        """Explain an object that stays although one of its owners goes."""
        cascade = self._cascade
        if node.collection.name not in self._collected:
            return "ignored", messages.STAYS_IGNORED(resource=node.collection.name)
        if node.key in cascade.orphaned:
            return "orphaned", messages.STAYS(reason=cascade.orphaned[node.key])
        node = cascade.graph.get(node.key) or node
        owners = [(reference, cascade.look_up(node, reference)) for reference in node.owners]
        if living := tuple(owner for owner in owners if owner[1].state in LIVING_STATES):
            return "owned", messages.STAYS(reason=rules.describe_owners(living))
        doubtful = tuple(owner for owner in owners if owner[1].state not in DEAD_STATES)
        return "in-doubt", messages.STAYS(reason=rules.describe_owners(doubtful))

    def why_blocking(self, node: ObjectNode, undiscovered: list[str]) -> tuple[ObjectVerdict, Note] | None:
        """Explain an object that holds up a part of the deletion. Return None if it does not."""
        if _UNDISCOVERED in self._held.get(node.key, ()):
            return "held", messages.WOULD_WAIT_FOR_DISCOVERY(versions=undiscovered)
        if finalizers := [name for name in self._held.get(node.key, ()) if name != _BLOCKED_INSIDE]:
            return "held", messages.WOULD_BE_HELD(finalizers=finalizers)
        left = self._cascade.graph.get(node.key)
        if left is None:
            return None
        if left.collection.name not in self._collected:
            is_stuck = left.state is not OwnerState.ALIVE
            return ("ignored", messages.IGNORED_DELETION(resource=left.collection.name)) if is_stuck else None
        if not left.terminating and (waiting := rules.owners_waiting_for(left, self._cascade.graph)):
            return "in-doubt", messages.WOULD_BLOCK(owner=waiting[0])
        return None
