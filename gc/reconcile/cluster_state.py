"""All that the collector knows about one logical cluster, and which jobs each event calls for. Nothing here waits."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Final, NamedTuple, Protocol

from ...core.errors import KforkError
from ...core.findings import Finding, Severity
from ...core.notes import Note
from ...kube.client import Client
from ...kube.workqueue import Backoff, FairQueue, JobResult
from ..journal import Journal, make_finding
from ..model.brake import Brake
from ..model.cycles import CycleFinder
from ..model.graph import OwnerGraph, OwnerGraphView
from ..model.kinds import ServedKinds
from ..model.location import Location
from ..model.objects import LIVING_STATES, ObjectKey, ObjectNode, OwnerAddress, OwnerLookup, OwnerState, may_be_custom
from ..server.api import ClusterApi, DryRunApi
from ..settings import Settings
from ..trash.store import TrashStore
from . import messages
from .activity import ActivitySignal
from .jobs import ClusterJob, ReconcileObject, Resync
from .known_apis import KnownApis
from .lock import ReadWriteLock
from .owner_cache import OwnerCache

# How long the dependents of a deleted owner wait for its live read, before each looks for itself.
_OWNER_READ_SECONDS = 0.25


class SharedServices(NamedTuple):
    """What all the clusters of a process share."""

    settings: Settings
    queue: "FairQueue[ClusterState, ClusterJob]"
    journal: Journal
    backoff: Backoff
    activity: ActivitySignal
    trash: TrashStore | None
    # Whether the process ends once it has done what it can.
    is_sweep: bool


class Resyncer(Protocol):
    """What a cluster's jobs need from whoever runs its watches."""

    async def discover(self, cluster: "ClusterState", *, list_crds: bool = False) -> ServedKinds:
        """Read the cluster's discovery. With `list_crds`, list its CRDs live instead of trusting their watch."""
        ...

    async def resync(self, cluster: "ClusterState") -> JobResult:
        """Discover the cluster's APIs, and start and stop watches to match."""
        ...


class ClusterPhase(Enum):
    """The life cycle of a cluster's state. It only ever moves down this list."""

    # The first lists are coming in. Objects are recorded, but none is reconciled.
    LISTING = auto()
    # Each event queues the jobs that it calls for.
    ACTIVE = auto()
    # The cluster was deleted, is served by other watches, or the collector stops. No job is queued.
    CLOSED = auto()


class ClusterState:
    """The one owner of a logical cluster's state. Watches and jobs change it only through its methods and those
    of its `apis`.

    A shard has one of these for each of its clusters, most of them idle, so it uses slots and dictionaries as sets: an
    empty dictionary is the smaller of the two, and keeps its order.
    """

    __slots__ = (
        "__weakref__",
        "_awaiting_event",
        "_deferred",
        "_discovery_failed",
        "_graph",
        "_orphaning",
        "_owners",
        "_phase",
        "_problems",
        "_stuck",
        "api",
        "apis",
        "brake",
        "cycles",
        "fingerprint",
        "graph",
        "location",
        "lock",
        "name",
        "resyncer",
        "services",
    )

    def __init__(self, location: Location, client: Client, services: SharedServices, resyncer: Resyncer) -> None:
        self.name: Final = location.name
        # Its id and its path are filled in once its objects show them.
        self.location = location
        # What the trash knows the cluster by. None until its first object is saved.
        self.fingerprint: str | None = None
        limit = services.settings.max_deletions
        self.brake: Final = Brake(limit) if limit else None
        self.services: Final = services
        self.resyncer: Final = resyncer
        self.api: Final = DryRunApi(client, self._apply_prediction) if services.settings.dry_run else ClusterApi(client)
        self.lock: Final = ReadWriteLock()
        self._graph = OwnerGraph()
        self.graph: Final[OwnerGraphView] = self._graph
        self.cycles: Final = CycleFinder(self._graph)
        self._owners = OwnerCache()
        self._phase = ClusterPhase.LISTING
        self.apis: Final = KnownApis()
        self._discovery_failed = False
        # The jobs that wait for the end of a resync.
        self._deferred: dict[ClusterJob, None] = {}
        # The objects that were written to, and whose watch event has not come yet.
        self._awaiting_event: dict[ObjectKey, None] = {}
        # The objects that are being deleted with the orphan policy.
        self._orphaning: dict[ObjectKey, None] = {}
        # The objects whose last job could not finish, because a write failed or an owner is in doubt.
        self._stuck: dict[ObjectKey, None] = {}
        # By object, or by another subject. This is only for reports: no decision reads it.
        self._problems: dict[ObjectKey | str, Finding] = {}

    # Life cycle

    @property
    def is_closed(self) -> bool:
        """Whether `close` has been called."""
        return self._phase is ClusterPhase.CLOSED

    def activate(self) -> None:
        """Start reconciling, beginning with the objects listed so far. A closed cluster stays closed."""
        if self._phase is ClusterPhase.LISTING:
            self._phase = ClusterPhase.ACTIVE
            for node in self._graph:
                self._queue_if_needed(node)

    def close(self) -> None:
        """Drop the cluster's jobs and problems, and accept no more. Events still update its graph."""
        self._phase = ClusterPhase.CLOSED
        self.services.queue.forget(self)
        self._discovery_failed = False
        for table in (self._deferred, self._awaiting_event, self._stuck, self._problems):
            table.clear()
        self.services.activity.notify()

    # Jobs

    def enqueue(self, job: ClusterJob, delay: float = 0) -> None:
        """Queue a job to run after `delay` seconds at the latest, unless the cluster is closed."""
        if self._phase is not ClusterPhase.CLOSED:
            self.services.queue.add(self, job, delay)

    def is_due(self, job: ClusterJob) -> bool:
        """Return whether a job is running, or only waits for a worker."""
        return self.services.queue.is_due(self, job)

    def retry_failed_jobs(self) -> None:
        """End the back-off of the failed jobs, because what they failed on may have changed."""
        self.services.queue.retry_now(self)

    def defer(self, job: ClusterJob) -> None:
        """Put a job aside until the end of a resync, and queue one if the job lacks the kinds and none is coming."""
        self._deferred[job] = None
        # After a failed discovery the queue retries by itself. Adding the job again would cut its back-off short.
        if self.apis.kinds is None and not self.is_due(Resync()) and not self._discovery_failed:
            self.enqueue(Resync())

    @property
    def has_deferred_jobs(self) -> bool:
        """Whether any job waits for the end of a resync."""
        return bool(self._deferred)

    def resume_deferred_jobs(self) -> None:
        """Queue the deferred jobs again."""
        deferred = self._deferred
        self._deferred = {}
        for job in deferred:
            self.enqueue(job)

    # Discovery

    @property
    def discovery_failed(self) -> bool:
        """Whether the last resync could not read discovery at all."""
        return self._discovery_failed

    def record_discovery_failure(self, error: KforkError) -> None:
        """Record and report that a resync could not read discovery at all."""
        self._discovery_failed = True
        self.report_problem("discovery", "resync-failed", "error", messages.RESYNC_FAILED(cause=error.cause))

    def record_discovery(self, failures: Mapping[str, object]) -> None:
        """Record that a resync has read discovery, and report the group versions that failed in it."""
        self._discovery_failed = False
        for subject, problem in list(self._problems.items()):
            if problem.rule in ("resync-failed", "group-undiscovered") and subject not in failures:
                del self._problems[subject]
        for version, cause in failures.items():
            self.report_problem(version, "group-undiscovered", "error", messages.GROUP_UNDISCOVERED(cause=cause))

    def redo_with_new_kinds(self) -> None:
        """Repeat the owner reads and the failed jobs, whose results may depend on kinds that have changed."""
        for uid in self._owners.read_uids():
            self._on_owner_changed(uid)
        self.retry_failed_jobs()

    # Objects

    def observe(self, node: ObjectNode) -> bool:
        """Record that the server has this object, and queue the jobs that follow. Return whether it was news."""
        key = node.key
        self.api.forget_prediction(key)
        if self._graph.get(key) == node and key not in self._awaiting_event:
            return False
        self._put(node)
        return True

    def observe_deletion(self, node: ObjectNode) -> None:
        """Record that a watch no longer shows this object, and queue the jobs that follow."""
        key = node.key
        self.api.forget_prediction(key)
        if may_be_custom(node.collection.group):
            self._owners.put_deletion(node)
        self.forget(key)

    def forget(self, key: ObjectKey) -> None:
        """Take an object out of the graph. Its dependents are reconciled, but this is no proof that it is gone."""
        old = self._graph.remove(key)
        if old is None:
            return
        self.cycles.on_remove(key)
        self._stop_awaiting_event(key)
        self._orphaning.pop(key, None)
        self._clear_stuck_and_held(key)
        self._owners.drop_reads(old.uid)
        # The first dependent has the owner read live, and that read queues the others as soon as they can go on.
        for number, dependent in enumerate(self._graph.dependents(old.uid)):
            self._queue_if_needed(dependent, _OWNER_READ_SECONDS if number else 0)
        self._on_dependent_changed(old)

    def expect_event(self, node: ObjectNode) -> None:
        """Record a write to this version of an object, so that no job acts on it again before its event comes."""
        key = node.key
        # If the graph has moved on, the event was faster than the write's response.
        if self._graph.get(key) == node:
            self._awaiting_event[key] = None

    def awaits_event(self, key: ObjectKey) -> bool:
        """Return whether the object was written to, and the graph does not show that yet."""
        return key in self._awaiting_event

    @property
    def awaited_event_count(self) -> int:
        """The number of objects for which `awaits_event` holds."""
        return len(self._awaiting_event)

    def orphaning_owners(self, namespace: str) -> list[ObjectNode]:
        """Return a namespace's objects that are being deleted with the orphan policy, and await no event."""
        owners = (self._graph.get(key) for key in self._orphaning if key not in self._awaiting_event)
        return [owner for owner in owners if owner and owner.namespace == namespace]

    def needs_work(self, node: ObjectNode) -> bool:
        """Return whether an object's deletion waits for the collector, or it has an owner not known to be living."""
        if node.terminating:
            return node.state is not OwnerState.ALIVE
        for reference in node.owners:
            owner = self._graph.find_owner(reference, node.namespace)
            if owner is None or owner.state not in LIVING_STATES:
                return True
        return False

    def queue_dependents(self, uid: str) -> None:
        """Queue those dependents of an owner that need work."""
        for dependent in self._graph.dependents(uid):
            self._queue_if_needed(dependent)

    def queue_waiting_owners(self, node: ObjectNode) -> None:
        """Queue an object's owners that are being deleted in the foreground, since they may wait for it no longer."""
        for reference in node.owners:
            for owner in self._graph.with_uid(reference.uid):
                if owner.state is OwnerState.WAITING:
                    self._queue_if_needed(owner)

    def _put(self, node: ObjectNode) -> None:
        """Put an object in the graph, and queue it and those of its owners and dependents that this affects."""
        key = node.key
        old = self._graph.get(key)
        self._graph.put(node)
        self.cycles.on_put(node)
        self._stop_awaiting_event(key)
        self._owners.drop_deletion(node.uid)
        state = node.state
        if state is OwnerState.ORPHANING:
            self._orphaning[key] = None
        else:
            self._orphaning.pop(key, None)
        self._queue_if_needed(node)
        if old is None or old.state is not state:
            self._on_owner_changed(node.uid)
        if old is not None:
            self._on_dependent_changed(old)

    def _apply_prediction(self, before: ObjectNode, after: ObjectNode | None) -> None:
        """Update the graph with the predicted result of a dry run's write, as its event would."""
        if after is None:
            self.forget(before.key)
        else:
            self._put(after)

    def _stop_awaiting_event(self, key: ObjectKey) -> None:
        if key in self._awaiting_event:
            del self._awaiting_event[key]
            self.services.activity.notify()

    def _on_owner_changed(self, uid: str) -> None:
        self._owners.drop_reads(uid)
        self.queue_dependents(uid)

    def _on_dependent_changed(self, old: ObjectNode) -> None:
        for reference in old.owners:
            if not self._graph.has_dependents(reference.uid):
                self._owners.drop_reads(reference.uid)
        self.queue_waiting_owners(old)

    def _queue_if_needed(self, node: ObjectNode, delay: float = 0) -> None:
        """Queue an object that needs work. One that needs none is no longer stuck or held."""
        if self._phase is not ClusterPhase.ACTIVE:
            return
        if self.needs_work(node):
            self.services.queue.add(self, ReconcileObject(node.key), delay)
        elif self._stuck or self.brake:
            self._clear_stuck_and_held(node.key)

    def _clear_stuck_and_held(self, key: ObjectKey) -> None:
        self.clear_stuck(key)
        if self.brake:
            self.brake.waiting.pop(key, None)

    # Owners that the graph does not show as living

    def cached_owner_read(self, address: OwnerAddress) -> OwnerLookup | None:
        """Return the result of the last live read of an owner, unless the owner has changed since."""
        return self._owners.get_read(address)

    @property
    def cached_owner_count(self) -> int:
        """The number of owners for which a live read is cached."""
        return self._owners.read_count

    def record_owner_read(self, address: OwnerAddress, lookup: OwnerLookup) -> None:
        """Cache a live read of an owner that has dependents, and queue those if the result is news."""
        if self._graph.has_dependents(address.uid) and self._owners.get_read(address) != lookup:
            self._owners.put_read(address, lookup)
            self.queue_dependents(address.uid)

    def deleted_object(self, uid: str) -> ObjectNode | None:
        """Return the custom object with this UID, if a watch has shown its deletion."""
        return self._owners.get_deletion(uid)

    def forget_old_deletions(self) -> None:
        """Forget the deletions that no dependent is likely to ask about any more."""
        self._owners.drop_old_deletions(self._graph)

    # Problems

    def is_stuck(self, key: ObjectKey) -> bool:
        """Return whether the object's last job could not finish."""
        return key in self._stuck

    def mark_stuck(self, node: ObjectNode, rule: str, severity: Severity, note: Note) -> None:
        """Record that an object's job could not finish, and report why."""
        key = node.key
        problem = make_finding(rule, severity, self.location, node, note)
        self.services.journal.log_problem(problem, self._problems.get(key))
        # Nothing would ever clear the entry of an object that has gone meanwhile, or of a closed cluster.
        if self._graph.get(key) and not self.is_closed:
            self._stuck[key] = None
            self._problems[key] = problem

    def clear_stuck(self, key: ObjectKey) -> None:
        """Record that an object is not stuck, and withdraw its problem if it had one."""
        if key in self._stuck:
            del self._stuck[key]
            del self._problems[key]

    def report_problem(self, subject: str, rule: str, severity: Severity, note: Note) -> None:
        """Report a problem with something other than an object, such as a resource or a URL."""
        problem = make_finding(rule, severity, self.location, subject, note)
        self.services.journal.log_problem(problem, self._problems.get(subject))
        if not self.is_closed:
            self._problems[subject] = problem

    def withdraw_problem(self, subject: str) -> None:
        """Withdraw what `report_problem` reported about a subject, if anything."""
        self._problems.pop(subject, None)

    def problems(self) -> Iterable[Finding]:
        """Return the cluster's current problems."""
        return self._problems.values()
