"""`gc explain`: why an object is still there, by the same rules that the collector acts on."""

import networkx

from ...core.notes import Note
from ..model import rules
from ..model.objects import (
    DEAD_STATES,
    FOREGROUND_FINALIZER,
    LIVING_STATES,
    ORPHAN_FINALIZER,
    ObjectKey,
    ObjectNode,
    OwnerState,
    owner_label,
)
from . import messages
from .results import ExplainResult, ObjectExplanation, ObjectVerdict
from .snapshot import OwnershipSnapshot


async def explain_object(snapshot: OwnershipSnapshot, kind_and_name: str, namespace: str) -> ExplainResult:
    """Read the object KIND/NAME and its owners, and explain it and whatever its deletion waits for."""
    node = await snapshot.read_object(kind_and_name, namespace)
    # Only a foreground or orphan deletion depends on the dependents, which take a list of every kind to find.
    if node.state is not OwnerState.ALIVE:
        await snapshot.list_objects(node.namespace)
    await snapshot.resolve_owners()
    blockers = [_explain(snapshot, blocker) for blocker in _all_blockers(snapshot, node)]
    return ExplainResult(snapshot.cluster, _explain(snapshot, node), blockers, snapshot.findings())


def _all_blockers(snapshot: OwnershipSnapshot, node: ObjectNode) -> list[ObjectNode]:
    """Return the objects that a deletion waits for, directly or through others, the nearest first."""
    if node.state is OwnerState.ORPHANING:
        return sorted(snapshot.graph.dependents(node.uid), key=str)
    waits_for: networkx.DiGraph[ObjectKey] = networkx.DiGraph()
    waits_for.add_node(node.key)
    for owner in snapshot.graph:
        waits_for.add_edges_from((owner.key, each.key) for each in rules.blocking_dependents(owner, snapshot.graph))
    _itself, *layers = networkx.bfs_layers(waits_for, [node.key])
    return [blocker for layer in layers for blocker in snapshot.sorted_nodes(layer)]


def _explain(snapshot: OwnershipSnapshot, node: ObjectNode) -> ObjectExplanation:
    verdict, summary = _explain_terminating(snapshot, node) if node.terminating else _explain_by_owners(snapshot, node)
    return ObjectExplanation(snapshot.inspected(node), verdict, summary)


def _explain_terminating(snapshot: OwnershipSnapshot, node: ObjectNode) -> tuple[ObjectVerdict, Note]:
    """Explain a terminating object by its finalizers."""
    other_finalizers = [name for name in node.finalizers if name not in (ORPHAN_FINALIZER, FOREGROUND_FINALIZER)]
    if node.state is OwnerState.ALIVE:
        if other_finalizers:
            return "held", messages.HELD(finalizers=other_finalizers)
        return "terminating", messages.TERMINATING()
    verdict, summary = _explain_collector_finalizer(snapshot, node)
    if other_finalizers:
        summary = messages.WITH_OTHER_FINALIZERS(summary=summary, finalizers=other_finalizers)
    return verdict, summary


def _explain_collector_finalizer(snapshot: OwnershipSnapshot, node: ObjectNode) -> tuple[ObjectVerdict, Note]:
    """Explain why an object still has its orphan or foreground finalizer."""
    if node.collection.name not in snapshot.kinds.collected:
        return "ignored", messages.IGNORED_DELETION(resource=node.collection.name)
    if node.state is OwnerState.ORPHANING:
        if snapshot.gaps:
            return "orphaning", messages.ORPHANING_HELD(resources=sorted(snapshot.gaps))
        return "orphaning", messages.ORPHANING()
    if rules.break_cycle(node, snapshot.graph):
        return "waiting", messages.WAITING_IN_CYCLE()
    if blockers := rules.blocking_dependents(node, snapshot.graph):
        return "waiting", messages.WAITING(blockers=len(blockers))
    return "waiting", messages.NOT_BLOCKED()


def _explain_by_owners(snapshot: OwnershipSnapshot, node: ObjectNode) -> tuple[ObjectVerdict, Note]:
    """Explain an object that is not terminating by the states of its owners."""
    links = snapshot.links[node.key]
    if not links:
        return "unowned", messages.UNOWNED()
    living = [link for link in links if link.lookup.state in LIVING_STATES]
    if living:
        graph = snapshot.digraph()
        owns_its_owner = any(link.owner and networkx.has_path(graph, node.key, link.owner.key) for link in living)
        template = messages.OWNED_IN_CYCLE if owns_its_owner else messages.OWNED
        return "owned", template(owner=owner_label(living[0].reference), why=living[0].lookup.why)
    action = rules.decide_by_owners(node, [link.lookup for link in links], has_dependents=False)
    if action is None:
        doubtful = tuple((link.reference, link.lookup) for link in links if link.lookup.state not in DEAD_STATES)
        return "in-doubt", messages.IN_DOUBT(reason=rules.describe_owners(doubtful))
    if node.collection.name not in snapshot.kinds.collected:
        return "ignored", messages.IGNORED_GARBAGE(resource=node.collection.name, reason=action.reason)
    return "garbage", messages.GARBAGE(reason=action.reason)
