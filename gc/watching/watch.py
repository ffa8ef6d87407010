"""Listing and then watching one resource, for as long as it is served."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus
from typing import Protocol

from ...core.errors import KforkError
from ...kube.client import JSON, METADATA, METADATA_LIST, PAGE_SIZE, Client
from ...kube.errors import ApiError, UnreachableError
from ...kube.resources import Resource
from ...kube.watch import watch
from ...kube.workqueue import Backoff
from ..model.objects import ResourceCollection
from ..server.api import object_path, status_of
from ..server.decoding import ServerObject

# A watch counts as working this long after it opens: the events since the list come right behind its headers.
_CATCH_UP_SECONDS = 0.05
# A kind that goes away has this long to deliver its last deletions.
_LAST_EVENTS_SECONDS = 1
# A stream that ends sooner counts as a failure, so that it is not opened again in a tight loop.
_MIN_HEALTHY_STREAM_SECONDS = 2
# The maximum back-off when the server has refused nothing, so that a restarted server is soon found again.
_MAX_RECONNECT_SECONDS = 2
# A 410 or a 429 is reported only after this many failures in a row.
_MAX_ROUTINE_FAILURES = 5
_FAILURES_PER_RELIST = 3
# The page size for whole objects. One CRD can be a megabyte.
_WHOLE_OBJECT_PAGE_SIZE = 100


class WatchHandler(Protocol):
    """Takes in the objects that watches list and stream."""

    async def prepare(self, resource: Resource) -> type[ServerObject]:
        """Get ready for a list or a stream, and return the type to decode its objects as.

        `ServerObject` itself asks the server for metadata only, and any subclass for whole objects.
        """
        ...

    def cluster_name_of(self, obj: ServerObject) -> str:
        """Return the name of the cluster that an object is in."""
        ...

    def on_object(self, collection: ResourceCollection, obj: ServerObject) -> None:
        """Handle an object that was listed, added or modified."""
        ...

    def on_deletion(self, collection: ResourceCollection, obj: ServerObject) -> None:
        """Handle a DELETED event."""
        ...

    def on_list_end(self, collection: ResourceCollection, listed: set[tuple[str, str]]) -> None:
        """Handle the end of a whole list. `listed` has the cluster and the UID of each object in it."""
        ...


class ResourceWatch:
    """A task that lists one resource, streams its events to a handler, and reconnects or relists until stopped."""

    def __init__(
        self,
        resource: Resource,
        collection: ResourceCollection,
        *,
        client: Client,
        namespace: str,
        handler: WatchHandler,
        on_state_change: "Callable[[ResourceWatch], None]",
        backoff: Backoff,
        tasks: asyncio.TaskGroup,
    ) -> None:
        """Start the watch. `on_state_change` is called when it starts to work, starts to fail, or fails differently."""
        self.resource = resource
        self.collection = collection
        self._client = client
        self._handler = handler
        self._on_state_change = on_state_change
        self._backoff = backoff
        self._tasks = tasks
        self._loop = asyncio.get_running_loop()
        self._path = object_path(resource, namespace)
        # Where the next stream begins. None calls for a list.
        self._resource_version: str | None = None
        self._failures = 0
        self._backing_off = False
        self._relist_timer: asyncio.TimerHandle | None = None
        # Whether a whole list has ever come.
        self.has_listed = False
        # Whether it has either worked or failed at least once.
        self.has_result = False
        # Why it fails at present.
        self.error: KforkError | None = None
        # Set with the first result, or when a resync gives up waiting for that. No resync waits for it afterwards.
        self.settled = asyncio.Event()
        # When it last got a page or a result, by the event loop's clock.
        self.progressed_at = self._loop.time()
        self._task = tasks.create_task(self._run())

    @property
    def status(self) -> int | None:
        """The HTTP status with which the server refuses it at present, if it does."""
        return status_of(self.error)

    def stop(self) -> None:
        """End the watch for good."""
        self._task.cancel()
        if self._relist_timer:
            self._relist_timer.cancel()
        self.settled.set()

    def retry_now(self) -> None:
        """Cut short the back-off of a failing watch, unless the server has asked for it."""
        if self._backing_off and self.error and not _retry_after(self.error):
            self._restart()

    def relist_soon(self) -> None:
        """List again in a moment. An open stream can outlive its API, or stay on storage that the API has left."""
        if self._relist_timer is None:
            self._relist_timer = self._loop.call_later(_LAST_EVENTS_SECONDS, self._relist)

    def _relist(self) -> None:
        self._relist_timer = None
        self._resource_version = None
        self._restart()

    def _restart(self) -> None:
        self._task.cancel()
        self._backing_off = False
        self._task = self._tasks.create_task(self._run())

    async def _run(self) -> None:
        """List if need be, stream until that ends, back off, and start over."""
        while True:
            streaming_since = None
            error = None
            try:
                if not self._resource_version:
                    self._resource_version = await self._list()
                streaming_since = self._loop.time()
                await self._stream(self._resource_version)
            except KforkError as failure:
                error = failure
            lasted = streaming_since is not None and self._loop.time() - streaming_since > _MIN_HEALTHY_STREAM_SECONDS
            self._failures = 1 if lasted and self.error is None else self._failures + 1
            if error:
                self._on_failure(error)
            if error is None or isinstance(error, UnreachableError):
                delay = self._backoff.delay(self._failures, _MAX_RECONNECT_SECONDS)
            else:
                delay = max(self._backoff.delay(self._failures), _retry_after(error))
            self._backing_off = True
            await asyncio.sleep(delay)
            self._backing_off = False

    async def _list(self) -> str:
        """Give every object to the handler, and return the list's resourceVersion."""
        listed: set[tuple[str, str]] = set()
        resource_version = ""
        shape = await self._handler.prepare(self.resource)
        accept = METADATA_LIST if shape is ServerObject else JSON
        page_size = PAGE_SIZE if shape is ServerObject else _WHOLE_OBJECT_PAGE_SIZE
        async for page in self._client.pages(self._path, shape, accept=accept, size=page_size):
            self.progressed_at = self._loop.time()
            resource_version = page.metadata.resource_version
            for obj in page.items or ():
                listed.add((self._handler.cluster_name_of(obj), obj.metadata.uid))
                self._handler.on_object(self.collection, obj)
        self.has_listed = True
        self._handler.on_list_end(self.collection, listed)
        return resource_version

    async def _stream(self, since: str) -> None:
        """Give the events after a resourceVersion to the handler, until the server ends the stream."""
        timers: list[asyncio.TimerHandle] = []
        shape = await self._handler.prepare(self.resource)
        accept = METADATA if shape is ServerObject else JSON

        def on_open() -> None:
            timers.append(self._loop.call_later(_CATCH_UP_SECONDS, self._set_result, None))

        try:
            await watch(
                self._client, self._path, shape, since=since, accept=accept, opened=on_open, handle=self._on_event
            )
        finally:
            for timer in timers:
                timer.cancel()

    def _on_event(self, event_type: str, obj: ServerObject) -> None:
        self._resource_version = obj.metadata.resource_version or self._resource_version
        if event_type == "DELETED":
            self._handler.on_deletion(self.collection, obj)
        elif event_type != "BOOKMARK":
            self._handler.on_object(self.collection, obj)

    def _on_failure(self, error: KforkError) -> None:
        """Decide whether the next try needs a list, and report the error unless it is routine."""
        status = status_of(error)
        unreachable = isinstance(error, UnreachableError)
        # Where only the watch is broken or forbidden, lists still bring news.
        is_due_a_list = not unreachable and self._failures % _FAILURES_PER_RELIST == 0
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE) or is_due_a_list:
            self._resource_version = None
        # A new kind's cache answers 429 until it is filled. One that is broken asks for ever longer waits.
        is_catching_up = (
            status in (HTTPStatus.GONE, HTTPStatus.TOO_MANY_REQUESTS)
            and self._failures <= _MAX_ROUTINE_FAILURES
            and _retry_after(error) <= _MAX_RECONNECT_SECONDS
        )
        is_first_disconnect = unreachable and self.has_result and self._failures == 1
        if not is_catching_up and not is_first_disconnect:
            self._set_result(error)

    def _set_result(self, error: KforkError | None) -> None:
        """Record that the watch works, or why it fails, and announce that if it is news."""
        is_news = not self.has_result or _cause(self.error) != _cause(error)
        self.error = error
        self.has_result = True
        self.progressed_at = self._loop.time()
        self.settled.set()
        if is_news:
            self._on_state_change(self)


def _retry_after(error: KforkError) -> float:
    return (error.retry_after or 0) if isinstance(error, ApiError) else 0


def _cause(error: KforkError | None) -> str | None:
    return error.cause if error else None
