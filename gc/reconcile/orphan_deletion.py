"""The job that finishes orphan deletions: it removes the references to each owner, and then its finalizer.

Once the owner is gone, a dependent that still names it is garbage. So the graph, whose events may be late, is not
enough: every kind is discovered and listed live after the owner was seen terminating. While one cannot be, the owner
keeps its finalizer.
"""

from http import HTTPStatus

from ...core.errors import KforkError
from ...core.notes import Note
from ...kube.concurrency import for_each
from ...kube.metadata import OwnerReference
from ...kube.resources import Resource
from ...kube.workqueue import JobResult, JobStatus
from ..model import rules
from ..model.kinds import ServedKinds
from ..model.objects import DEAD_STATES, ObjectNode, OwnerAddress, OwnerLookup, OwnerState, owner_label
from ..model.rules import WriteAction
from ..server.live_list import describe_gaps, list_every_kind
from . import messages
from .cluster_state import ClusterState
from .owner_lookup import look_up_owner_live
from .writes import decide_and_write


async def finish_orphan_deletions(cluster: ClusterState, kinds: ServedKinds, namespace: str) -> JobResult:
    """Finish the orphan deletions of one namespace or, if that is empty, of cluster-scoped owners.

    Return RETRY if any owner had to keep its finalizer, and DONE otherwise.
    """
    owners = cluster.orphaning_owners(namespace)
    if not owners:
        return JobStatus.DONE
    batch = _OrphanBatch(cluster, kinds, {owner.uid for owner in owners})
    await batch.orphan_dependents(namespace)
    await for_each(owners, batch.remove_finalizer)
    return JobStatus.RETRY if batch.held else JobStatus.DONE


class _OrphanBatch:
    """The orphan deletions that share one discovery and one live list of every kind."""

    def __init__(self, cluster: ClusterState, kinds: ServedKinds, owner_uids: set[str]) -> None:
        self._cluster = cluster
        self._kinds = kinds
        self._owner_uids = owner_uids
        # The live reads of the dependents' other owners.
        self._other_owners: dict[OwnerAddress, OwnerLookup] = {}
        # The resources that --only leaves out, and that the user may not list.
        self._unprotected: list[str] = []
        # By UID, why an owner must keep its finalizer.
        self.held: dict[str, Note] = {}

    async def orphan_dependents(self, namespace: str) -> None:
        """Remove the references to the batch's owners from every dependent. Hold the owners for which that fails."""
        cluster = self._cluster
        previous_kinds = self._kinds
        try:
            self._kinds = await cluster.resyncer.discover(cluster, list_crds=True)
        except KforkError as error:
            self._hold_all(messages.ORPHANING_REQUEST_FAILED(cause=error.cause))
            return
        # The kinds that --only leaves out are listed too, since a dependent among them would be lost all the same.
        all_kinds = self._kinds.with_scope(self._kinds.scope._replace(only=()))
        live = await list_every_kind(cluster.api, all_kinds, namespace, self._is_dependent, previous_kinds)
        left_out = all_kinds.collected.keys() - self._kinds.collected.keys()
        self._unprotected = sorted(
            name for name, gap in live.gaps.items() if name in left_out and gap.status == HTTPStatus.FORBIDDEN
        )
        if gaps := {name: gap for name, gap in live.gaps.items() if name not in self._unprotected}:
            self._hold_all(messages.DEPENDENTS_MAY_BE_UNLISTED(gaps=describe_gaps(gaps)))
        for resource, node in live.objects:
            if resource.name in left_out:
                self._hold_owners_of(node, messages.DEPENDENT_LEFT_OUT(dependent=node, resource=resource.name))
        in_scope = (listed for listed in live.objects if listed.resource.name not in left_out)
        await for_each(in_scope, lambda listed: self._orphan(listed.node, listed.resource))
        # The graph adds the dependents that were made during the lists, and those in other namespaces.
        listed_uids = {listed.node.uid for listed in live.objects}
        watched = {node.uid: node for uid in sorted(self._owner_uids) for node in cluster.graph.dependents(uid)}
        await for_each((node for node in watched.values() if node.uid not in listed_uids), self._orphan)

    async def remove_finalizer(self, owner: ObjectNode) -> None:
        """Remove an owner's orphan finalizer, or report why it is held."""

        async def decide(node: ObjectNode) -> WriteAction | None:
            return rules.FINISH_ORPHAN_DELETION if node.state is OwnerState.ORPHANING else None

        if owner.uid not in self.held:
            try:
                await decide_and_write(self._cluster, self._kinds.resource_of(owner), owner, decide)
            except KforkError as error:
                self.held[owner.uid] = messages.ORPHANING_REQUEST_FAILED(cause=error.cause)
        if owner.uid in self.held:
            note = messages.KEEPS_ORPHAN_FINALIZER(why=self.held[owner.uid])
            self._cluster.mark_stuck(owner, "orphaning-held", "error", note)
        elif self._unprotected:
            note = messages.ORPHANS_UNPROTECTED(resources=self._unprotected)
            self._cluster.services.journal.log_note("orphans-unprotected", self._cluster.location, owner, note)

    def _hold_all(self, why: Note) -> None:
        self.held = dict.fromkeys(self._owner_uids, why)

    def _hold_owners_of(self, dependent: ObjectNode, why: Note) -> None:
        for uid in self._owner_uids.intersection(reference.uid for reference in dependent.owners):
            self.held.setdefault(uid, why)

    def _is_dependent(self, node: ObjectNode) -> bool:
        return any(reference.uid in self._owner_uids for reference in node.owners)

    async def _orphan(self, node: ObjectNode, resource: Resource | None = None) -> None:
        """Orphan one dependent, through `resource` or else its preferred version. A failure holds its owners."""
        try:
            await decide_and_write(self._cluster, resource or self._kinds.resource_of(node), node, self._decide)
        except KforkError as error:
            self._hold_owners_of(node, messages.DEPENDENT_NOT_ORPHANED(dependent=node, cause=error.cause))

    async def _decide(self, node: ObjectNode) -> WriteAction | None:
        """Return the write that orphans this version of a dependent, or None if it needs none."""
        if not self._is_dependent(node):
            return None
        others = [reference for reference in node.owners if reference.uid not in self._owner_uids]
        dead = [reference for reference in others if await self._is_dead(reference, node)]
        return rules.orphan(node, self._owner_uids, dead)

    async def _is_dead(self, reference: OwnerReference, dependent: ObjectNode) -> bool:
        """Return whether another owner of a dependent is dead, by a live read. Raise an error if it is unreadable."""
        located = self._kinds.locate_owner(reference, dependent.namespace)
        if isinstance(located, OwnerAddress):
            if located not in self._other_owners:
                self._other_owners[located] = await look_up_owner_live(self._cluster, located)
            lookup = self._other_owners[located]
        else:
            lookup = located
        if lookup.state is OwnerState.UNREADABLE:
            raise messages.OTHER_OWNER_UNREADABLE(owner=owner_label(reference), why=lookup.why)
        return lookup.state in DEAD_STATES
