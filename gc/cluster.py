"""One logical cluster's state, and which jobs each event calls for. Nothing in here waits."""

import asyncio
from typing import TYPE_CHECKING, NamedTuple

from ..core.findings import Finding, Severity
from ..kube.client import Client
from ..kube.workqueue import FairQueue
from .api import Api, DryRunApi
from .graph import Graph
from .jobs import Examine, Job, Resync
from .journal import Journal, finding
from .kinds import Kinds
from .lock import ReadWriteLock
from .model import Answer, Key, Node, Owner, Standing, is_custom
from .rules import LIVING
from .settings import Settings

if TYPE_CHECKING:
    from .source import Source

_REMEMBER_DELETIONS_SECONDS = 60
_DISCOVERY = "discovery"


class Services(NamedTuple):
    """What all the clusters of a process share."""

    settings: Settings
    queue: "FairQueue[Cluster, Job]"
    journal: Journal
    # Those that are running.
    sources: "set[Source]"


class Cluster:
    __slots__ = (
        "__weakref__",
        "active",
        "answers",
        "api",
        "awaited",
        "changed_at",
        "changes",
        "closed",
        "deletions",
        "graph",
        "kinds",
        "lock",
        "name",
        "orphaning",
        "parked",
        "services",
        "source",
        "synced",
        "troubles",
        "used",
    )

    def __init__(self, name: str, client: Client, services: Services, source: "Source") -> None:
        self.name = name
        self.services = services
        self.source = source
        self.api = DryRunApi(client, self._pretend) if services.settings.dry_run else Api(client)
        self.graph = Graph()
        self.lock = ReadWriteLock()
        # Until the first lists are in, objects are only recorded.
        self.active = False
        self.closed = False
        # None until a job needs them, and again once the cluster is idle.
        self.kinds: Kinds | None = None
        self.used = False
        # Events that may have changed its APIs, the time of the last, and how many of them `kinds` reflects.
        self.changes, self.changed_at, self.synced = 0, float("-inf"), 0
        # Jobs that wait for the end of a resync.
        self.parked: dict[Job, None] = {}
        # Live reads of owners, by UID. Kept while something names the owner, and until its next event.
        self.answers: dict[str, dict[Owner, Answer]] = {}
        # Owners seen to go, and when. If their kind goes next, this is the only proof left.
        self.deletions: dict[str, tuple[Node, float]] = {}
        # Objects that were written to, and whose event has not come yet.
        self.awaited: dict[Key, None] = {}
        self.orphaning: dict[Key, None] = {}
        # By object, or by the name of something else that is wrong.
        self.troubles: dict[Key | str, Finding] = {}

    def add(self, job: Job, delay: float = 0) -> None:
        if not self.closed:
            self.services.queue.add(self, job, delay)

    def park(self, job: Job) -> None:
        self.parked[job] = None
        queue = self.services.queue
        if self.kinds is None and not queue.is_due(self, Resync()) and not self.is_undiscoverable:
            self.add(Resync())

    def unpark(self) -> None:
        parked, self.parked = self.parked, {}
        for job in parked:
            self.add(job)

    def activate(self) -> None:
        self.active = True
        for node in self.graph:
            self.consider(node)

    def close(self) -> None:
        self.closed = True
        self.services.queue.forget(self)
        for table in (self.parked, self.awaited, self.troubles):
            table.clear()

    def report(self, about: Node | str, rule: str, severity: Severity, message: str) -> None:
        key = about if isinstance(about, str) else about.key
        found = self.services.journal.report(finding(rule, severity, self.name, about, message), self.troubles.get(key))
        if isinstance(key, str) or self.graph.get(key):
            self.troubles[key] = found

    @property
    def is_undiscoverable(self) -> bool:
        return _DISCOVERY in self.troubles

    def discovery_failed(self, cause: str) -> None:
        self.report(_DISCOVERY, "resync-failed", "error", cause)

    def discovery_read(self, failures: dict[str, str]) -> None:
        for key, found in list(self.troubles.items()):
            if found.rule in ("resync-failed", "group-undiscovered") and key not in failures:
                del self.troubles[key]
        for version, cause in failures.items():
            self.report(version, "group-undiscovered", "error", f"Its watches stay as they are: {cause}")

    def reconsider(self) -> None:
        """The kinds have changed, so what was read through the old ones, or failed on them, is done again."""
        for uid in list(self.answers):
            self._owner_changed(uid)
        self.services.queue.hurry(self)

    def observe(self, node: Node) -> bool:
        """The server has this object now. Returns whether that is news."""
        key = node.key
        self.api.saw(key)
        if self.graph.get(key) == node and key not in self.awaited:
            return False
        self._put(node)
        return True

    def observe_deletion(self, node: Node) -> None:
        self.api.saw(node.key)
        if is_custom(node.collection.group):
            self.deletions[node.uid] = node, asyncio.get_running_loop().time()
        self.forget(node.key)

    def _pretend(self, before: Node, after: Node | None) -> None:
        if after:
            self._put(after)
        else:
            self.forget(before.key)

    def _put(self, node: Node) -> None:
        key = node.key
        old = self.graph.get(key)
        self.graph.put(node)
        self.awaited.pop(key, None)
        self.deletions.pop(node.uid, None)
        if node.standing is Standing.ORPHANING:
            self.orphaning[key] = None
        else:
            self.orphaning.pop(key, None)
        self.consider(node)
        if old is None or old.standing is not node.standing:
            self._owner_changed(node.uid)
        if old:
            self._dependent_changed(old)

    def forget(self, key: Key) -> None:
        """Takes an object out of the graph, which by itself proves nothing to its dependents."""
        if old := self.graph.remove(key):
            for table in (self.awaited, self.orphaning, self.troubles):
                table.pop(key, None)
            self._owner_changed(old.uid)
            self._dependent_changed(old)

    def _owner_changed(self, uid: str) -> None:
        self.answers.pop(uid, None)
        self.consider_dependents(uid)

    def _dependent_changed(self, old: Node) -> None:
        for reference in old.owners:
            if not self.graph.has_dependents(reference.uid):
                self.answers.pop(reference.uid, None)
        self.wake_owners(old)

    def wake_owners(self, node: Node) -> None:
        for reference in node.owners:
            for owner in self.graph.with_uid(reference.uid):
                if owner.standing is Standing.WAITING:
                    self.consider(owner)

    def consider_dependents(self, uid: str) -> None:
        for dependent in self.graph.dependents(uid):
            self.consider(dependent)

    def consider(self, node: Node) -> None:
        if not self.active:
            return
        if self.needs_work(node):
            self.add(Examine(node.key))
        else:
            self.troubles.pop(node.key, None)

    def needs_work(self, node: Node) -> bool:
        if node.terminating:
            return node.standing is not Standing.ALIVE
        for reference in node.owners:
            owner = self.graph.owner(reference, node.namespace)
            if owner is None or owner.standing not in LIVING:
                return True
        return False

    def forget_old_deletions(self) -> None:
        oldest = asyncio.get_running_loop().time() - _REMEMBER_DELETIONS_SECONDS
        self.deletions = {
            uid: seen for uid, seen in self.deletions.items() if seen[1] > oldest or self.graph.has_dependents(uid)
        }
