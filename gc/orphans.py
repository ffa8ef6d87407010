"""The job that finishes orphan deletions.

Once the owner is gone, a dependent that still names it is garbage. So the graph, whose events may be late, is not
enough: every kind is discovered and listed live after the owner was seen terminating. While one can't be, the owner
keeps its finalizer.
"""

from ..core.errors import KforkError
from ..kube.concurrency import for_each
from ..kube.discovery import Resource
from ..kube.metadata import OwnerReference
from . import rules
from .cluster import Cluster
from .kinds import Kinds
from .model import ORPHAN, Answer, Node, Owner, Standing, describe
from .owners import live_answer
from .rules import Action, RemoveFinalizer
from .survey import survey
from .writes import carry_out


async def finish_orphan_deletions(cluster: Cluster, kinds: Kinds, namespace: str) -> bool:
    waiting = (cluster.graph.get(key) for key in cluster.orphaning if key not in cluster.awaited)
    owners = [owner for owner in waiting if owner and owner.namespace == namespace]
    if not owners:
        return True
    batch = _Batch(cluster, kinds, {owner.uid for owner in owners})
    await batch.cut_dependents_loose(namespace)
    await for_each(owners, batch.remove_finalizer)
    return not batch.held


class _Batch:
    def __init__(self, cluster: Cluster, kinds: Kinds, leaving: set[str]) -> None:
        self._cluster, self._kinds, self._leaving = cluster, kinds, leaving
        self._other_owners: dict[Owner, Answer] = {}
        # By UID, why an owner must keep its finalizer.
        self.held: dict[str, str] = {}

    async def cut_dependents_loose(self, namespace: str) -> None:
        cluster, earlier = self._cluster, self._kinds
        try:
            self._kinds = await cluster.source.discover(cluster, trust_watches=False)
        except KforkError as error:
            self.held = dict.fromkeys(self._leaving, error.cause)
            return
        live = await survey(cluster.api, self._kinds, namespace, self._is_dependent, earlier)
        if live.gaps:
            said = "; ".join(f"{name}: {cause}" for name, cause in sorted(live.gaps.items()))
            why = f"dependents may be among what can't be listed. Mend that, or rule it out with --ignore. {said}"
            self.held = dict.fromkeys(self._leaving, why)
        await for_each(live.found, lambda found: self._cut_loose(found[1], found[0]))
        # The graph adds those made during the lists, and those of other namespaces.
        done = {node.uid for _, node in live.found}
        known = {node.uid: node for uid in sorted(self._leaving) for node in cluster.graph.dependents(uid)}
        await for_each((node for node in known.values() if node.uid not in done), self._cut_loose)

    def _is_dependent(self, node: Node) -> bool:
        return any(reference.uid in self._leaving for reference in node.owners)

    async def _cut_loose(self, node: Node, resource: Resource | None = None) -> None:
        try:
            await carry_out(self._cluster, resource or self._kinds.resource_of(node), node, self._decide)
        except KforkError as error:
            for uid in self._leaving.intersection(reference.uid for reference in node.owners):
                self.held.setdefault(uid, f"{node}: {error.cause}")

    async def _decide(self, node: Node) -> Action | None:
        if not self._is_dependent(node):
            return None
        others = [reference for reference in node.owners if reference.uid not in self._leaving]
        return rules.orphan(node, self._leaving, [ref for ref in others if await self._is_dead(ref, node)])

    async def _is_dead(self, reference: OwnerReference, dependent: Node) -> bool:
        place = self._kinds.locate(reference, dependent)
        if isinstance(place, Owner) and place not in self._other_owners:
            self._other_owners[place] = await live_answer(self._cluster, place)
        answer = self._other_owners[place] if isinstance(place, Owner) else place
        if answer.standing is Standing.UNREADABLE:
            raise KforkError(f"its other owner {describe(reference)} {answer.why}", "Check the server.")
        return answer.standing in rules.DEAD

    async def remove_finalizer(self, owner: Node) -> None:
        async def decide(node: Node) -> Action | None:
            finished = RemoveFinalizer(ORPHAN, "no dependent names it any more")
            return finished if node.standing is Standing.ORPHANING else None

        if owner.uid not in self.held:
            try:
                await carry_out(self._cluster, self._kinds.resource_of(owner), owner, decide)
            except KforkError as error:
                self.held[owner.uid] = error.cause
        if why := self.held.get(owner.uid):
            self._cluster.report(owner, "orphaning-held", "error", f"It keeps its orphan finalizer: {why}")
