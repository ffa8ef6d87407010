"""The watches that go through one client, one for each resource, and their problems."""

import asyncio
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from http import HTTPStatus

from ...core.errors import KforkError
from ...core.findings import Finding, Severity
from ...core.notes import Note
from ...kube.client import Client
from ...kube.errors import UnreachableError
from ...kube.paths import cluster_of
from ...kube.resources import Resource
from ..model.location import Location
from ..model.objects import ResourceCollection
from ..problems import Problems
from ..reconcile.cluster_state import SharedServices
from ..server.api import status_of
from . import messages
from .deprecations import deprecation_warning
from .watch import ResourceWatch, WatchHandler

# A resync waits for new watches to list until none has made progress for this long, and at most for the maximum.
STALL_TIMEOUT_SECONDS = 3
_MAX_WAIT_SECONDS = 30
# The rules of the problems that are about the whole server.
_OUTAGES = ("unreachable", "credentials-refused", "shard-refused")


class WatchSet:
    """Starts and stops the watches of one cluster or shard, and reports those that fail."""

    def __init__(
        self,
        location: Location,
        client: Client,
        handler: WatchHandler,
        services: SharedServices,
        on_availability_change: Callable[[], None],
    ) -> None:
        """`on_availability_change` is called when a watched API goes, or when a kind or the server comes back."""
        self._location = location
        self._is_shard = cluster_of(client.server) == "*"
        self._client = client
        self._handler = handler
        self._services = services
        self._on_availability_change = on_availability_change
        self._loop = asyncio.get_running_loop()
        # The owner of the set must enter this group before it starts a watch.
        self.tasks = asyncio.TaskGroup()
        # By the name of the resource.
        self.by_name: dict[str, ResourceWatch] = {}
        self._problems = Problems(services.journal)
        self._heartbeat_error: KforkError | None = None

    def start(self, resource: Resource) -> None:
        """Watch a resource. A watch that replaces another keeps its objects, and compares its first list with them."""
        old = self.stop(resource.name)
        self.by_name[resource.name] = ResourceWatch(
            resource,
            old.collection if old else ResourceCollection.of(resource),
            client=self._client,
            namespace=self._services.settings.scope.namespace,
            handler=self._handler,
            on_state_change=self._on_state_change,
            backoff=self._services.backoff,
            tasks=self.tasks,
        )
        if warning := deprecation_warning(resource):
            self._report("version-going-away", "warning", resource.name, warning)

    def stop(self, name: str) -> ResourceWatch | None:
        """Stop the watch of a resource, withdraw its problems, and return it. Return None if there is none."""
        self._problems.withdraw(name)
        watch = self.by_name.pop(name, None)
        if watch:
            watch.stop()
        return watch

    def unsettled(self, names: Collection[str]) -> list[ResourceWatch]:
        """Return those of the named watches that a resync must still wait for."""
        watches = (self.by_name.get(name) for name in names)
        return [watch for watch in watches if watch and not watch.settled.is_set()]

    async def wait_until_settled(self, names: Collection[str]) -> None:
        """Wait until each of the named watches is streaming or has failed. Those that stall are set aside."""
        start = self._loop.time()
        awaited = self.unsettled(names)
        while pending := self.unsettled(names):
            progressed_at = max(watch.progressed_at for watch in (*awaited, *pending))
            deadline = min(progressed_at + STALL_TIMEOUT_SECONDS, start + _MAX_WAIT_SECONDS)
            if self._loop.time() < deadline:
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        await pending[0].settled.wait()
            else:
                for watch in pending:
                    watch.settled.set()
                    self._report("kind-set-aside", "error", watch.resource.name, messages.SLOW_TO_LIST())

    def failing(self) -> list[ResourceWatch]:
        """Return the watches that have failed, or were set aside before their first result."""
        watches = self.by_name.values()
        return [watch for watch in watches if watch.error or (watch.settled.is_set() and not watch.has_result)]

    def problems(self) -> Iterable[Finding]:
        """Return the current problems of the watches."""
        return self._problems

    def outage(self) -> Finding | None:
        """Return the problem that says that the server is unreachable or refuses the credentials, if there is one."""
        return next(filter(None, (self._problems.get(rule, self._client.server) for rule in _OUTAGES)), None)

    def record_heartbeat(self, error: KforkError | None) -> None:
        """Record whether the server answers a new request. Open watches outlast a hang, and expired credentials."""
        self._heartbeat_error = error
        self._update_outage()

    def _on_state_change(self, watch: ResourceWatch) -> None:
        """Report or withdraw the problems that follow from a watch's new state."""
        self._services.activity.notify()
        name = watch.resource.name
        error = watch.error
        if error is None:
            # The server has just answered, so there is no need to wait for the next heartbeat.
            self._heartbeat_error = None
            self._recover(name, "kind-forbidden", "kind-set-aside")
        elif watch.status == HTTPStatus.NOT_FOUND and watch.has_listed:
            self._on_availability_change()
        elif not self._fails_every_kind(error):
            rule = "kind-forbidden" if watch.status == HTTPStatus.FORBIDDEN else "kind-set-aside"
            self._report(rule, "error", name, messages.WATCH_FAILED(cause=error.cause), watch.status)
        self._update_outage()

    def _fails_every_kind(self, error: KforkError) -> bool:
        """Return whether a watch's error is about the whole server. A request that only hangs points at its kind."""
        if isinstance(error, UnreachableError):
            return not isinstance(error.__cause__, TimeoutError)
        # A shard's wildcard is open to system:masters alone, so there a 403 that comes first is not about one kind.
        is_wildcard_refused = self._is_shard and not any(watch.has_listed for watch in self.by_name.values())
        status = status_of(error)
        return status == HTTPStatus.UNAUTHORIZED or (status == HTTPStatus.FORBIDDEN and is_wildcard_refused)

    def _update_outage(self) -> None:
        """Keep one report for the whole server, since every watch would say the same."""
        errors = (watch.error for watch in self.by_name.values() if watch.error and self._fails_every_kind(watch.error))
        error = next(errors, self._heartbeat_error)
        server = self._client.server
        if error is None:
            self._recover(server, *_OUTAGES)
            return
        if status_of(error) not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            rule, note = "unreachable", messages.SERVER_UNREACHABLE(cause=error.cause)
        elif self._is_shard:
            rule, note = "shard-refused", messages.SHARD_REFUSED(shard=self._location.shard, cause=error.cause)
        else:
            rule, note = "credentials-refused", messages.CREDENTIALS_REFUSED(cause=error.cause)
        if not self._problems.get(rule, server):
            self._problems.withdraw(server)
            self._report(rule, "error", server, note)

    def _recover(self, subject: str, *rules: str) -> None:
        """Withdraw a subject's problems under these rules, and announce its recovery if it had any."""
        if self._problems.withdraw(subject, *rules):
            self._services.journal.log_note("recovered", self._location, subject, messages.RECOVERED())
            self._on_availability_change()

    def _report(self, rule: str, severity: Severity, subject: str, note: Note, status: int | None = None) -> None:
        self._problems.report(rule, self._location, subject, note, status, severity)
        self._services.activity.notify()
