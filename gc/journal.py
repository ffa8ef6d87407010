"""The log of what the collector does and what it can't do. The command line writes it out."""

from collections.abc import Callable
from datetime import UTC, datetime

from msgspec import Struct

from ..core.findings import Finding, Severity
from ..kube.discovery import Resource
from .metrics import Metrics
from .model import Node
from .rules import Action, Delete, RemoveFinalizer, SetOwners


class Change(Struct, frozen=True, rename="camel"):
    """One write to an object."""

    time: str
    # deleted, released, orphaned, unblocked or finalized
    event: str
    cluster: str
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    # For a deletion.
    policy: str | None
    reason: str
    dry_run: bool


class Notice(Struct, frozen=True):
    time: str
    event: str
    severity: Severity
    cluster: str
    subject: str
    message: str


Sink = Callable[[Change | Notice], None]


def finding(rule: str, severity: Severity, cluster: str, subject: object, message: str) -> Finding:
    return Finding(rule, severity, str(subject), None, message, {"cluster": cluster})


def event_of(action: Action) -> str:
    match action:
        case Delete():
            return "deleted"
        case RemoveFinalizer():
            return "finalized"
        case SetOwners(event=event):
            return event


class Journal:
    def __init__(self, sink: Sink, dry_run: bool) -> None:
        self._sink = sink
        self._dry_run = dry_run
        self.metrics = Metrics()

    def change(self, cluster: str, resource: Resource, node: Node, action: Action) -> None:
        event, policy = event_of(action), action.policy if isinstance(action, Delete) else None
        if not self._dry_run:
            self.metrics.changes.labels(event).inc()
        subject = (resource.api_version, resource.kind, node.namespace, node.name, node.uid)
        self._sink(Change(_now(), event, cluster, *subject, policy, action.reason, self._dry_run))

    def note(self, event: str, cluster: str, subject: object, message: str) -> None:
        self._sink(Notice(_now(), event, "note", cluster, str(subject), message))

    def report(self, found: Finding, before: Finding | None = None) -> Finding:
        """Logs a problem, unless it is the one from `before`."""
        if found != before:
            cluster = str(found.details["cluster"])
            self._sink(Notice(_now(), found.rule, found.severity, cluster, found.path, found.message))
        return found


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
