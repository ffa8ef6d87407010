"""The watches that go through one client, one for each resource, and what is wrong with them."""

import asyncio
from collections.abc import Callable
from collections.abc import Collection as Names
from contextlib import suppress

from ..core.findings import Finding, Severity
from ..kube.client import Client
from ..kube.discovery import Resource
from ..kube.errors import UnreachableError
from .journal import Journal, finding
from .model import Collection
from .retirement import going_away
from .watch import Store, Watch

# A resync waits for new lists while they make progress, but not for ever.
STALLED_SECONDS = 3
LONGEST_WAIT_SECONDS = 30


class WatchSet:
    def __init__(self, name: str, client: Client, store: Store, journal: Journal, changed: Callable[[], None]) -> None:
        """`changed` is told when a watch's API has gone, or when a kind or the whole server has come back."""
        self._name, self._client, self._store, self._journal, self._changed = name, client, store, journal, changed
        self._loop = asyncio.get_running_loop()
        self.tasks = asyncio.TaskGroup()
        self.by_name: dict[str, Watch] = {}
        # By rule and subject.
        self.problems: dict[tuple[str, str], Finding] = {}

    def start(self, resource: Resource) -> Watch:
        """A watch that replaces another keeps its objects, and its first list is compared with them."""
        old = self.stop(resource.name)
        collection = old.collection if old else Collection.of(resource)
        watch = Watch(self._client, resource, collection, self._store, self._state_changed, self.tasks)
        self.by_name[resource.name] = watch
        if message := going_away(resource):
            self._report("version-going-away", "warning", resource.name, message)
        return watch

    def stop(self, name: str) -> Watch | None:
        self.problems = {key: found for key, found in self.problems.items() if key[1] != name}
        if watch := self.by_name.pop(name, None):
            watch.stop()
        return watch

    def unsettled(self, names: Names[str]) -> list[Watch]:
        return [watch for name in names if (watch := self.by_name.get(name)) and not watch.settled.is_set()]

    async def settle(self, names: Names[str]) -> None:
        """Waits until each has listed and is streaming, or has failed. Those that stall are set aside."""
        began, awaited = self._loop.time(), self.unsettled(names)
        while pending := self.unsettled(names):
            progress = max(watch.progressed_at for watch in (*awaited, *pending))
            deadline = min(progress + STALLED_SECONDS, began + LONGEST_WAIT_SECONDS)
            if deadline > self._loop.time():
                with suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        await pending[0].settled.wait()
                continue
            for watch in pending:
                watch.settled.set()
                self._report("kind-set-aside", "error", watch.resource.name, "It is slow to list. The others go on.")

    def _state_changed(self, watch: Watch) -> None:
        name, error, server = watch.resource.name, watch.error, self._client.server
        if _is_down(watch):
            # Every watch would say the same.
            if error and ("unreachable", server) not in self.problems:
                self._report("unreachable", "error", server, error.cause)
            return
        if error is None:
            self._mended(name, "kind-forbidden", "kind-set-aside")
        elif watch.status == 404 and watch.lists:
            self._changed()
        else:
            rule = "kind-forbidden" if watch.status == 403 else "kind-set-aside"
            self._report(rule, "error", name, f"It is not watched for now: {error.cause}")
        if ("unreachable", server) in self.problems and not any(map(_is_down, self.by_name.values())):
            self._mended(server, "unreachable")

    def _mended(self, subject: str, *rules: str) -> None:
        if [rule for rule in rules if self.problems.pop((rule, subject), None)]:
            self._journal.note("recovered", self._name, subject, "It is watched again.")
            self._changed()

    def _report(self, rule: str, severity: Severity, subject: str, message: str) -> None:
        found = finding(rule, severity, self._name, subject, message)
        self.problems[rule, subject] = self._journal.report(found, self.problems.get((rule, subject)))


def _is_down(watch: Watch) -> bool:
    """A request that only hangs points at its kind rather than at the server."""
    return isinstance(watch.error, UnreachableError) and not isinstance(watch.error.__cause__, TimeoutError)
