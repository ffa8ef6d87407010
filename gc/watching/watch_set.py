"""The watches that go through one client, one for each resource, and their problems."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import suppress
from http import HTTPStatus

from ...core.findings import Finding, Severity
from ...core.notes import Note
from ...kube.client import Client
from ...kube.errors import UnreachableError
from ...kube.resources import Resource
from ..journal import make_finding
from ..model.objects import ResourceCollection
from ..reconcile.cluster_state import SharedServices
from . import messages
from .deprecations import deprecation_warning
from .watch import ResourceWatch, WatchHandler

# A resync waits for new watches to list until none has made progress for this long, and at most for the maximum.
STALL_TIMEOUT_SECONDS = 3
_MAX_WAIT_SECONDS = 30


class WatchSet:
    """Starts and stops the watches of one cluster or shard, and reports those that fail."""

    def __init__(
        self,
        name: str,
        client: Client,
        handler: WatchHandler,
        services: SharedServices,
        on_availability_change: Callable[[], None],
    ) -> None:
        """`on_availability_change` is called when a watched API goes, or when a kind or the server comes back."""
        self._name = name
        self._client = client
        self._handler = handler
        self._services = services
        self._on_availability_change = on_availability_change
        self._loop = asyncio.get_running_loop()
        # The owner of the set must enter this group before it starts a watch.
        self.tasks = asyncio.TaskGroup()
        # By the name of the resource.
        self.by_name: dict[str, ResourceWatch] = {}
        # By rule and subject.
        self._problems: dict[tuple[str, str], Finding] = {}

    def start(self, resource: Resource) -> None:
        """Watch a resource. A watch that replaces another keeps its objects, and compares its first list with them."""
        old = self.stop(resource.name)
        self.by_name[resource.name] = ResourceWatch(
            resource,
            old.collection if old else ResourceCollection.of(resource),
            client=self._client,
            handler=self._handler,
            on_state_change=self._on_state_change,
            backoff=self._services.backoff,
            tasks=self.tasks,
        )
        if warning := deprecation_warning(resource):
            self._report("version-going-away", "warning", resource.name, warning)

    def stop(self, name: str) -> ResourceWatch | None:
        """Stop the watch of a resource, withdraw its problems, and return it. Return None if there is none."""
        self._problems = {key: problem for key, problem in self._problems.items() if problem.path != name}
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

    @property
    def has_failing_watch(self) -> bool:
        """Whether any watch has failed, or was set aside before its first result."""
        return any(watch.error or (watch.settled.is_set() and not watch.has_result) for watch in self.by_name.values())

    def problems(self) -> Collection[Finding]:
        """Return the current problems of the watches."""
        return self._problems.values()

    def outage(self) -> Finding | None:
        """Return the problem that says that the server is unreachable, if it is."""
        return self._problems.get(("unreachable", self._client.server))

    def _on_state_change(self, watch: ResourceWatch) -> None:
        """Report or withdraw the problems that follow from a watch's new state."""
        self._services.activity.notify()
        name = watch.resource.name
        error = watch.error
        if error and _server_is_down(watch):
            # One report will do, since every watch would say the same.
            if not self.outage():
                cause = messages.SERVER_UNREACHABLE(cause=error.cause)
                self._report("unreachable", "error", self._client.server, cause)
            return
        if error is None:
            self._recover(name, "kind-forbidden", "kind-set-aside")
        elif watch.status == HTTPStatus.NOT_FOUND and watch.has_listed:
            self._on_availability_change()
        else:
            rule = "kind-forbidden" if watch.status == HTTPStatus.FORBIDDEN else "kind-set-aside"
            self._report(rule, "error", name, messages.WATCH_FAILED(cause=error.cause), watch.status)
        if self.outage() and not any(map(_server_is_down, self.by_name.values())):
            self._recover(self._client.server, "unreachable")

    def _recover(self, subject: str, *rules: str) -> None:
        """Withdraw a subject's problems under these rules, and announce its recovery if it had any."""
        withdrawn = [self._problems.pop((rule, subject), None) for rule in rules]
        if any(withdrawn):
            self._services.journal.log_note("recovered", self._name, subject, messages.RECOVERED())
            self._on_availability_change()

    def _report(self, rule: str, severity: Severity, subject: str, note: Note, status: int | None = None) -> None:
        problem = make_finding(rule, severity, self._name, subject, note, status=status)
        self._services.journal.log_problem(problem, self._problems.get((rule, subject)))
        self._problems[rule, subject] = problem
        self._services.activity.notify()


def _server_is_down(watch: ResourceWatch) -> bool:
    """Return whether a watch cannot reach the server. A request that only hangs points at its kind instead."""
    return isinstance(watch.error, UnreachableError) and not isinstance(watch.error.__cause__, TimeoutError)
