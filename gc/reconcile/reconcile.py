"""The reconcile function: check one object's owners, or take its own deletion a step further."""

from ...core.errors import KforkError
from ...core.findings import Severity
from ...kube.metadata import OwnerReference
from ...kube.workqueue import JobResult, JobStatus
from ..model import rules
from ..model.kinds import ServedKinds
from ..model.objects import ObjectNode, OwnerAddress, OwnerLookup, OwnerState, owner_label
from ..model.rules import WriteAction
from ..server.events import KubernetesEvent
from . import messages
from .cluster_state import ClusterState
from .jobs import FinishOrphanDeletions, ReconcileObject
from .owner_lookup import look_up_owner
from .writes import decide_and_write, record_event

# Owners that are deleted within this time share one live list.
_ORPHAN_BATCH_SECONDS = 0.05
# The states that leave an owner in doubt, the worst first, with the rule and the severity that each is reported with.
_DOUBTS: dict[OwnerState, tuple[str, Severity]] = {
    OwnerState.UNREADABLE: ("owner-unreadable", "error"),
    OwnerState.UNKNOWN: ("owner-unknown", "warning"),
    OwnerState.INVALID: ("owner-invalid", "warning"),
}
# By the code of the error, the rule for an object that is kept because the trash has no copy of it.
_TRASH_RULES = {messages.TRASH_UNWRITABLE.code: "trash-unwritable", messages.NOT_SAVED.code: "not-saved"}


async def reconcile(cluster: ClusterState, kinds: ServedKinds, job: ReconcileObject) -> JobResult:
    """Make the one write that an object needs next, if any: a deletion, or a change to its owners or finalizers.

    Return RETRY if a write failed, or if an owner is unreadable or of an unknown kind, either of which may pass.

    Return DEFERRED if the object waits for the event of an earlier write, for a live read of an owner, or for a resync.
    Each of those queues it again.

    Return DONE otherwise. The next event of the object, of an owner or of a dependent queues it again if need be.
    """
    node = cluster.graph.get(job.key)
    if node is None or not cluster.needs_work(node):
        return JobStatus.DONE
    if cluster.awaits_event(job.key):
        return JobStatus.DEFERRED
    if node.state is OwnerState.ORPHANING:
        cluster.enqueue(FinishOrphanDeletions(node.namespace), _ORPHAN_BATCH_SECONDS)
        return JobStatus.DONE
    decider = _Decider(cluster, kinds, job)
    try:
        await decide_and_write(cluster, kinds.resource_of(node), node, decider.decide)
    except KforkError as error:
        if rule := _TRASH_RULES.get(error.code):
            cluster.mark_stuck(node, rule, "error", messages.KEPT_UNSAVED(cause=error.cause, hint=error.hint))
        else:
            cluster.mark_stuck(node, "write-failed", "error", messages.KEPT_AFTER_FAILURE(cause=error.cause))
        return JobStatus.RETRY
    finally:
        # A foreground owner may have waited only for this object to have its turn, however that ended.
        if not node.terminating and not decider.awaits_owner_read:
            cluster.queue_waiting_owners(node)
    if decider.worst_doubt in (OwnerState.UNREADABLE, OwnerState.UNKNOWN):
        return JobStatus.RETRY
    if decider.awaits_owner_read:
        return JobStatus.DEFERRED
    if decider.worst_doubt is None:
        cluster.clear_stuck(job.key)
    return JobStatus.DEFERRED if decider.awaits_resync else JobStatus.DONE


class _Decider:
    """Decides on the write for one `ReconcileObject` job, and remembers what kept it from deciding."""

    __slots__ = ("_api_changes", "_cluster", "_kinds", "awaits_owner_read", "awaits_resync", "worst_doubt")

    def __init__(self, cluster: ClusterState, kinds: ServedKinds, job: ReconcileObject) -> None:
        self._cluster = cluster
        self._kinds = kinds
        self._api_changes = cluster.apis.changes if job.api_changes is None else job.api_changes
        self.worst_doubt: OwnerState | None = None
        self.awaits_owner_read = False
        self.awaits_resync = False

    async def decide(self, node: ObjectNode) -> WriteAction | None:
        """Return the write that this version of the object needs, or None. It is called again after a conflict."""
        if node.terminating:
            return self._continue_foreground_deletion(node) if node.state is OwnerState.WAITING else None
        cluster = self._cluster
        # Every owner is looked up, so that all the reads that are needed are queued at once.
        results = (look_up_owner(cluster, self._kinds, node, reference) for reference in node.owners)
        lookups = [lookup for lookup in results if lookup is not None]
        self.awaits_owner_read = len(lookups) < len(node.owners)
        if self.awaits_owner_read:
            return None
        owners = list(zip(node.owners, lookups, strict=True))
        # A stuck object got its Events on its first try.
        if not cluster.is_stuck(node.key):
            for reference, lookup in owners:
                if self._crosses_namespaces(node, reference, lookup):
                    await self._record_invalid_owner(node, reference, lookup)
        self._report_doubts(node, owners)
        return rules.decide_by_owners(node, lookups, has_dependents=cluster.graph.has_dependents(node.uid))

    def _report_doubts(self, node: ObjectNode, owners: list[tuple[OwnerReference, OwnerLookup]]) -> None:
        """Set `worst_doubt`, and mark the object as stuck if any owner is in doubt."""
        doubtful = tuple((reference, lookup) for reference, lookup in owners if lookup.state in _DOUBTS)
        if not doubtful:
            self.worst_doubt = None
            return
        states = {lookup.state for _, lookup in doubtful}
        self.worst_doubt = next(state for state in _DOUBTS if state in states)
        rule, severity = _DOUBTS[self.worst_doubt]
        unreadable = [owner for owner in doubtful if owner[1].state is OwnerState.UNREADABLE]
        if unreadable and all(self._is_beyond_rights(node, *owner) for owner in unreadable):
            rule, severity = "owner-out-of-scope", "warning"
        self._cluster.mark_stuck(node, rule, severity, messages.KEPT_IN_DOUBT(reason=rules.describe_owners(doubtful)))

    def _is_beyond_rights(self, node: ObjectNode, reference: OwnerReference, lookup: OwnerLookup) -> bool:
        """Return whether an owner may not be read, and is outside the namespace or the kinds that were asked for."""
        scope = self._kinds.scope
        located = self._kinds.locate_owner(reference, node.namespace)
        is_left_out = isinstance(located, OwnerAddress) and located.resource.name not in self._kinds.collected
        return bool(scope.namespace or scope.only) and is_left_out and not lookup.transient

    def _crosses_namespaces(self, node: ObjectNode, reference: OwnerReference, lookup: OwnerLookup) -> bool:
        """Return whether a reference names a namespaced owner that is not in the object's own namespace."""
        if lookup.state is OwnerState.ABSENT:
            same_uid = self._cluster.graph.with_uid(reference.uid)
            return any(other.namespace not in ("", node.namespace) for other in same_uid)
        return lookup.state is OwnerState.INVALID

    async def _record_invalid_owner(self, node: ObjectNode, reference: OwnerReference, lookup: OwnerLookup) -> None:
        """Create the Event that kube-controller-manager creates for such a reference."""
        is_absent = lookup.state is OwnerState.ABSENT
        wording = messages.OWNER_ELSEWHERE_EVENT if is_absent else messages.NAMESPACED_OWNER_EVENT
        message = wording(owner=owner_label(reference), uid=reference.uid, namespace=node.namespace)
        event = KubernetesEvent("Warning", "OwnerRefInvalidNamespace", message)
        await record_event(self._cluster, self._kinds.resource_of(node), node, event)

    def _continue_foreground_deletion(self, node: ObjectNode) -> WriteAction | None:
        """Return the write that breaks a cycle or, once no dependent is left to wait for, removes the finalizer."""
        cluster = self._cluster
        if any(self._must_wait_for(dependent, node) for dependent in cluster.graph.dependents(node.uid)):
            return cluster.cycles.break_cycle(node)
        # A kind that is not watched yet may hold a blocking dependent.
        if cluster.lock.has_writer or not cluster.apis.has_resynced(self._api_changes):
            cluster.defer(ReconcileObject(node.key, self._api_changes))
            self.awaits_resync = True
            return None
        return rules.FINISH_FOREGROUND_DELETION

    def _must_wait_for(self, dependent: ObjectNode, owner: ObjectNode) -> bool:
        """Return whether the owner must keep its foreground finalizer for this dependent.

        A blocking dependent must be gone first. A non-blocking one must first have had its DELETE, or a try at it:
        without the finalizer, an owner that lingers would count as alive, and keep the dependent.
        """
        if rules.blocks(dependent, owner):
            return True
        cluster = self._cluster
        key = dependent.key
        if dependent.terminating or cluster.awaits_event(key) or cluster.is_stuck(key):
            return False
        for reference in dependent.owners:
            if reference.uid == owner.uid:
                lookup = look_up_owner(cluster, self._kinds, dependent, reference)
                if lookup is None or lookup.state is OwnerState.WAITING:
                    return True
        return False
