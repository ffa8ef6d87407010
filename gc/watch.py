"""Listing and then watching one kind, for as long as it is served."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from ..core.errors import KforkError
from ..kube.client import JSON, METADATA, METADATA_LIST, PAGE_SIZE, Client
from ..kube.discovery import Resource
from ..kube.errors import ApiError, UnreachableError
from ..kube.paths import resource_path
from ..kube.watch import watch
from ..kube.workqueue import backoff
from .model import Collection, Item

# Events that happened since the list come right behind the watch's headers.
_CATCH_UP_SECONDS = 0.05
# A kind that goes away has this long to deliver its last deletions.
_LAST_EVENTS_SECONDS = 1
# A stream that ends sooner counts as a failure, so that it is not opened again in a tight loop.
_STEADY_SECONDS = 2
_LONGEST_RECONNECT_SECONDS = 2
_ROUTINE_FAILURES = 5
_FAILURES_A_LIST = 3
# One CRD can be a megabyte.
_WHOLE_PAGE_SIZE = 100


class Store(Protocol):
    async def prepare(self, resource: Resource) -> type[Item]:
        """Runs before each list and stream. Any answer but `Item` itself asks for whole objects, decoded as that."""
        ...

    def name_of(self, item: Item) -> str: ...

    def put(self, collection: Collection, item: Item) -> None: ...

    def remove(self, collection: Collection, item: Item) -> None: ...

    def keep_only(self, collection: Collection, listed: set[tuple[str, str]]) -> None:
        """A whole list has come. `listed` has the cluster and the UID of each object."""


class Watch:
    def __init__(
        self,
        client: Client,
        resource: Resource,
        collection: Collection,
        store: Store,
        state_changed: "Callable[[Watch], None]",
        tasks: asyncio.TaskGroup,
    ) -> None:
        """`state_changed` is told when it comes to work, or to fail, or fails in another way."""
        self.resource, self.collection = resource, collection
        self._client, self._store, self._state_changed, self._tasks = client, store, state_changed, tasks
        self._loop = asyncio.get_running_loop()
        self._path = resource_path(resource.api_version, resource.plural)
        self._since: str | None = None
        self._failures = 0
        self._resting = False
        self._recheck: asyncio.TimerHandle | None = None
        self.lists = 0
        self.error: KforkError | None = None
        # Whether it has come to work or to fail at least once.
        self.tried = False
        # Set then too, or when a resync gives up waiting. No resync waits for it after that.
        self.settled = asyncio.Event()
        self.progressed_at = self._loop.time()
        self._task = tasks.create_task(self._run())

    @property
    def status(self) -> int | None:
        return self.error.status if isinstance(self.error, ApiError) else None

    def stop(self) -> None:
        self._task.cancel()
        if self._recheck:
            self._recheck.cancel()
        self.settled.set()

    def retry(self) -> None:
        """Cuts the back-off short."""
        if self._resting and self.error:
            self._restart()

    def recheck(self) -> None:
        """Lists again soon. An open stream can outlive its API, or stay on storage that the API has left."""
        if self._recheck is None:
            self._recheck = self._loop.call_later(_LAST_EVENTS_SECONDS, self._list_again)

    def _list_again(self) -> None:
        self._recheck = self._since = None
        self._restart()

    def _restart(self) -> None:
        self._task.cancel()
        self._resting = False
        self._task = self._tasks.create_task(self._run())

    async def _run(self) -> None:
        while True:
            began = None
            try:
                since = self._since = self._since or await self._list()
                began = self._loop.time()
                await self._stream(since)
                error = None
            except KforkError as failure:
                error = failure
            steady = began is not None and self._loop.time() - began > _STEADY_SECONDS and self.error is None
            self._failures = 1 if steady else self._failures + 1
            if error:
                self._failed(error)
            self._resting = True
            reconnecting = error is None or isinstance(error, UnreachableError)
            await asyncio.sleep(
                backoff(self._failures, _LONGEST_RECONNECT_SECONDS) if reconnecting else backoff(self._failures)
            )
            self._resting = False

    async def _list(self) -> str:
        listed: set[tuple[str, str]] = set()
        version = ""
        shape = await self._store.prepare(self.resource)
        accept, size = (METADATA_LIST, PAGE_SIZE) if shape is Item else (JSON, _WHOLE_PAGE_SIZE)
        async for page in self._client.pages(self._path, shape, accept=accept, size=size):
            self.progressed_at, version = self._loop.time(), page.metadata.resource_version
            for item in page.items or ():
                listed.add((self._store.name_of(item), item.metadata.uid))
                self._store.put(self.collection, item)
        self.lists += 1
        self._store.keep_only(self.collection, listed)
        return version

    async def _stream(self, since: str) -> None:
        timers: list[asyncio.TimerHandle] = []
        shape = await self._store.prepare(self.resource)
        accept = METADATA if shape is Item else JSON

        def opened() -> None:
            timers.append(self._loop.call_later(_CATCH_UP_SECONDS, self._set_state, None))

        try:
            await watch(self._client, self._path, shape, since=since, accept=accept, opened=opened, handle=self._handle)
        finally:
            for timer in timers:
                timer.cancel()

    def _handle(self, change: str, item: Item) -> None:
        self._since = item.metadata.resource_version or self._since
        if change == "DELETED":
            self._store.remove(self.collection, item)
        elif change != "BOOKMARK":
            self._store.put(self.collection, item)

    def _failed(self, error: KforkError) -> None:
        status = error.status if isinstance(error, ApiError) else None
        unreachable = isinstance(error, UnreachableError)
        # Where only the watch is broken or forbidden, lists still bring news.
        is_due_a_list = not unreachable and self._failures % _FAILURES_A_LIST == 0
        if status in (404, 410) or is_due_a_list:
            self._since = None
        # A new kind's cache answers 429 until it is filled.
        is_catching_up = status in (410, 429) and self._failures <= _ROUTINE_FAILURES
        is_first_break = unreachable and self.tried and self._failures == 1
        if not is_catching_up and not is_first_break:
            self._set_state(error)

    def _set_state(self, error: KforkError | None) -> None:
        before, self.error = self.error, error
        first, self.tried = not self.tried, True
        self.progressed_at = self._loop.time()
        self.settled.set()
        if first or (before and before.cause) != (error and error.cause):
            self._state_changed(self)
