"""`gc explain`: why an object is still there, by the same rules that the collector acts on."""

from functools import cached_property

import networkx

from ...core.findings import Finding
from ...core.notes import Note
from ..model import rules
from ..model.containers import foreign_finalizers, is_container
from ..model.cycles import CycleFinder
from ..model.objects import DEAD_STATES, LIVING_STATES, ObjectKey, ObjectNode, OwnerState, owner_label
from . import messages
from .results import ExplainResult, ObjectExplanation, ObjectVerdict
from .snapshot import OwnershipSnapshot, reachable


async def explain_object(snapshot: OwnershipSnapshot, kind_and_name: str, namespace: str) -> ExplainResult:
    """Read the object KIND/NAME and its owners, and explain it and whatever its deletion waits for."""
    node = await snapshot.read_object(kind_and_name, namespace)
    (explanation, *blockers), findings = await _Explainer(snapshot).explain_with_blockers(node)
    findings += snapshot.scope_warnings() if snapshot.contents else ()
    return ExplainResult(snapshot.location.name, explanation, blockers, findings, snapshot.location)


class _Explainer:
    """Explains the objects of one cluster."""

    def __init__(self, snapshot: OwnershipSnapshot) -> None:
        self._snapshot = snapshot
        self._cycles = CycleFinder(snapshot.graph)
        # By container that is being deleted, how many objects it waits for, and by object, its container.
        self._remaining: dict[ObjectKey, int] = {}
        self._containers: dict[ObjectKey, ObjectNode] = {}
        # What was found inside the Workspaces that are being deleted.
        self._inner_explanations: list[ObjectExplanation] = []
        self._inner_findings: list[Finding] = []

    async def explain_with_blockers(self, start: ObjectNode) -> tuple[list[ObjectExplanation], list[Finding]]:
        """Explain an object, and then those that its deletion waits for, directly or through others, nearest first."""
        found = await reachable(start, self._direct_blockers)
        await self._snapshot.resolve_owners()
        explanations = [self._explain(node) for node in found]
        return explanations + self._inner_explanations, self._snapshot.findings() + self._inner_findings

    async def _direct_blockers(self, node: ObjectNode) -> list[ObjectNode]:
        snapshot = self._snapshot
        blockers: list[ObjectNode] = []
        # Only a foreground or orphan deletion depends on the dependents, which take a list of every kind to find.
        if node.state is not OwnerState.ALIVE:
            await snapshot.list_objects(node.namespace)
            is_orphaning = node.state is OwnerState.ORPHANING
            blockers += (
                snapshot.graph.dependents(node.uid) if is_orphaning else rules.blocking_dependents(node, snapshot.graph)
            )
        if node.terminating and is_container(node):
            blockers += await self._remaining_contents(node)
        return blockers

    async def _remaining_contents(self, container: ObjectNode) -> list[ObjectNode]:
        """Return what a container waits for in this cluster. What is inside a Workspace is explained at once."""
        snapshot = self._snapshot
        held = await snapshot.list_contents(container)
        contents = snapshot.contents[container.key]
        if contents.is_whole_cluster:
            # kcp leaves some objects, such as the ClusterRoles, until the very end.
            held = [node for node in held if node.terminating]
        self._remaining[container.key] = len(held)
        self._containers |= dict.fromkeys((node.key for node in held), container)
        if contents.cluster and (entered := await snapshot.enter(container)):
            inside, logical_cluster = entered
            explanations, findings = await _Explainer(inside).explain_with_blockers(logical_cluster)
            self._inner_explanations += explanations if logical_cluster.terminating else ()
            self._inner_findings += findings
            self._remaining[container.key] = int(logical_cluster.terminating)
        return held

    def _explain(self, node: ObjectNode) -> ObjectExplanation:
        if node.terminating:
            verdict, summary = self._explain_terminating(node)
        elif container := self._containers.get(node.key):
            verdict, summary = (
                "pending",
                _with_finalizers(messages.PENDING(container=container), foreign_finalizers(node)),
            )
        else:
            verdict, summary = self._explain_by_owners(node)
        return ObjectExplanation(self._snapshot.inspected(node), verdict, summary)

    def _explain_terminating(self, node: ObjectNode) -> tuple[ObjectVerdict, Note]:
        """Explain a terminating object by its finalizers, and by what it still holds."""
        contents = self._snapshot.contents.get(node.key)
        others = [*foreign_finalizers(node), *(contents.finalizers if contents else ())]
        if node.state is not OwnerState.ALIVE:
            verdict, summary = self._explain_collector_finalizer(node)
            return verdict, _with_finalizers(summary, others)
        if remaining := self._remaining.get(node.key):
            return "waiting", _with_finalizers(messages.WAITING_FOR_CONTENTS(number=remaining), others)
        if contents and contents.failures:
            return "held", _with_finalizers(messages.SERVER_FAILS(failures="; ".join(contents.failures)), others)
        if others:
            return "held", messages.HELD(finalizers=others)
        if contents and self._snapshot.gaps:
            return "terminating", messages.CONTENTS_UNKNOWN(resources=sorted(self._snapshot.gaps))
        return "terminating", messages.EMPTIED() if contents else messages.TERMINATING()

    def _explain_collector_finalizer(self, node: ObjectNode) -> tuple[ObjectVerdict, Note]:
        """Explain why an object still has its orphan or foreground finalizer."""
        snapshot = self._snapshot
        if node.collection.name not in snapshot.kinds.collected:
            return "ignored", messages.IGNORED_DELETION(resource=node.collection.name)
        if node.state is OwnerState.ORPHANING:
            if snapshot.gaps:
                return "orphaning", messages.ORPHANING_HELD(resources=sorted(snapshot.gaps))
            return "orphaning", messages.ORPHANING()
        if self._cycles.break_cycle(node):
            return "waiting", messages.WAITING_IN_CYCLE()
        if blockers := rules.blocking_dependents(node, snapshot.graph):
            return "waiting", messages.WAITING(blockers=len(blockers))
        return "waiting", messages.NOT_BLOCKED()

    def _explain_by_owners(self, node: ObjectNode) -> tuple[ObjectVerdict, Note]:
        """Explain an object that is not terminating by the states of its owners."""
        links = self._snapshot.links[node.key]
        if not links:
            return "unowned", messages.UNOWNED()
        living = [link for link in links if link.lookup.state in LIVING_STATES]
        if living:
            graph = self._digraph
            owns_its_owner = any(link.owner and networkx.has_path(graph, node.key, link.owner.key) for link in living)
            template = messages.OWNED_IN_CYCLE if owns_its_owner else messages.OWNED
            return "owned", template(owner=owner_label(living[0].reference), why=living[0].lookup.why)
        action = rules.decide_by_owners(node, [link.lookup for link in links], has_dependents=False)
        if action is None:
            doubtful = tuple((link.reference, link.lookup) for link in links if link.lookup.state not in DEAD_STATES)
            return "in-doubt", messages.IN_DOUBT(reason=rules.describe_owners(doubtful))
        if node.collection.name not in self._snapshot.kinds.collected:
            return "ignored", messages.IGNORED_GARBAGE(resource=node.collection.name, reason=action.reason)
        return "garbage", messages.GARBAGE(reason=action.reason)

    @cached_property
    def _digraph(self) -> "networkx.DiGraph[ObjectKey]":
        return self._snapshot.digraph()


def _with_finalizers(summary: Note, finalizers: list[str]) -> Note:
    return messages.WITH_OTHER_FINALIZERS(summary=summary, finalizers=finalizers) if finalizers else summary
