"""The log of what the collector does and what it cannot do. The caller supplies the sink that writes it out."""

from collections.abc import Callable
from datetime import UTC, datetime
from http import HTTPStatus

from msgspec import Struct

from ..core.findings import Finding, Severity
from ..core.notes import Note
from ..kube.resources import Resource
from .metrics import CollectorMetrics
from .model.location import Location
from .model.objects import ObjectNode
from .model.rules import Delete, RemoveFinalizer, SetOwners, WriteAction


class ObjectChange(Struct, frozen=True, rename="camel"):
    """A log entry for one write to an object, or in a dry run for one that would be made."""

    # In RFC 3339 format, in UTC.
    time: str
    # One of deleted, released, orphaned, unblocked and finalized.
    event: str
    # Empty on plain Kubernetes.
    cluster: str
    api_version: str
    kind: str
    namespace: str
    name: str
    uid: str
    # The propagation policy of a deletion. None for any other change.
    policy: str | None
    reason: str
    dry_run: bool
    # The logical cluster's id, the path of its workspace, and its shard. Each is empty if it is not known.
    cluster_id: str = ""
    cluster_path: str = ""
    shard: str = ""


class Notice(Struct, frozen=True, rename="camel"):
    """A log entry for anything but a write: a problem, or a step in the collector's own life."""

    time: str
    # Its stable code: the rule of a problem, or a word such as `started`.
    event: str
    severity: Severity
    # The logical cluster, or the shard if the notice is about all of it.
    cluster: str
    # An object as RESOURCE/[NAMESPACE/]NAME, a resource, or a URL.
    subject: str
    message: str
    # As in an `ObjectChange`.
    cluster_id: str = ""
    cluster_path: str = ""
    shard: str = ""


LogSink = Callable[[ObjectChange | Notice], None]


def make_finding(
    rule: str, severity: Severity, where: Location, subject: object, note: Note, *, status: int | None = None
) -> Finding:
    """Return a finding about a subject in a cluster.

    `status` is that of the request behind it. A 403 is recorded in the details, so that refusals can be grouped.
    """
    details: dict[str, object] = dict(location_fields(where))
    if status == HTTPStatus.FORBIDDEN:
        details["status"] = status
    return Finding(rule, severity, str(subject), None, str(note), details)


def location_fields(where: Location) -> dict[str, str]:
    """Return the fields by which a finding or a JSON document names a location. Only `cluster` may be empty."""
    known = {"clusterId": where.id, "clusterPath": where.path, "shard": where.shard}
    return {"cluster": where.name} | {name: value for name, value in known.items() if value}


def location_of(finding: Finding) -> Location:
    """Return the location that `make_finding` was given."""
    return Location(*(str(finding.details.get(name, "")) for name in ("cluster", "clusterId", "clusterPath", "shard")))


def event_of(action: WriteAction) -> str:
    """Return the word by which the log and the metrics know an action."""
    match action:
        case Delete():
            return "deleted"
        case RemoveFinalizer():
            return "finalized"
        case SetOwners(event=event):
            return event


class Journal:
    """Turns what happens into log entries for a sink, and holds the process's metrics."""

    def __init__(self, sink: LogSink, dry_run: bool) -> None:
        self._sink = sink
        self._dry_run = dry_run
        self.metrics = CollectorMetrics()

    def log_change(self, where: Location, resource: Resource, node: ObjectNode, action: WriteAction) -> None:
        """Log a write that succeeded, and count it unless this is a dry run."""
        event = event_of(action)
        if not self._dry_run:
            self.metrics.count_change(where.shard, event)
        change = ObjectChange(
            time=timestamp(),
            event=event,
            cluster=where.name,
            api_version=resource.api_version,
            kind=resource.kind,
            namespace=node.namespace,
            name=node.name,
            uid=node.uid,
            policy=action.policy if isinstance(action, Delete) else None,
            reason=action.reason.text,
            dry_run=self._dry_run,
            cluster_id=where.id,
            cluster_path=where.path,
            shard=where.shard,
        )
        self._sink(change)

    def log_note(self, event: str, where: Location, subject: object, note: Note) -> None:
        """Log something that is neither a write nor a lasting problem."""
        self._log_notice(event, "note", where, str(subject), note.text)

    def log_problem(self, problem: Finding, previous: Finding | None = None) -> None:
        """Log a problem, unless it equals the `previous` one about its subject, so that retries do not repeat it."""
        if problem != previous:
            self._log_notice(problem.rule, problem.severity, location_of(problem), problem.path, problem.message)

    def _log_notice(self, event: str, severity: Severity, where: Location, subject: str, message: str) -> None:
        self._sink(
            Notice(timestamp(), event, severity, where.name, subject, message, where.id, where.path, where.shard)
        )


def timestamp() -> str:
    """Return the time in RFC 3339 format, in UTC."""
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
