"""One watch request, read as a stream of events. The caller lists first, and watches again when the stream ends."""

import asyncio
import random
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import aiohttp
import msgspec
from msgspec import Raw, Struct

from . import messages
from .client import Client
from .errors import ApiError, Status, UnreachableError
from .retries import MAX_RETRY_AFTER_SECONDS

T = TypeVar("T")

# The server is asked to end a watch after a time in this range, so that those that began together end apart.
_LIFETIME_SECONDS = (300, 600)


class _WatchEvent(Struct):
    """One line of a watch. Its object is decoded later, because the type depends on that of the event."""

    type: str
    object: Raw


@cache
def _decoder(shape: Any) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(shape)


async def watch(
    client: Client,
    path: str,
    shape: type[T],
    *,
    since: str,
    accept: str,
    opened: Callable[[], None],
    handle: Callable[[str, T], None],
) -> None:
    """Watch a collection from the resourceVersion `since`, until the server ends the stream.

    `opened` is called once the server has accepted the watch. `handle` is called with the type and the object of each
    event, bookmarks included. An ERROR event is raised like an error status, so an expired resourceVersion is an
    ApiError with status 410 in either form. The caller retries, after the error's `retry_after` if it has one.
    """
    decode_event = _decoder(_WatchEvent).decode
    decode_object = _decoder(shape).decode
    async with _open(client, path, since, accept) as stream:
        opened()
        partial_line = b""
        # Lines are split here because aiohttp's own line reader refuses long ones.
        async for chunk in stream.content.iter_any():
            *lines, partial_line = (partial_line + chunk).split(b"\n")
            try:
                for line in filter(None, lines):
                    event = decode_event(line)
                    if event.type == "ERROR":
                        raise _event_error(path, _decoder(Status).decode(event.object))
                    handle(event.type, decode_object(event.object))
            except msgspec.DecodeError as error:
                raise messages.WATCH_EVENT_INVALID(path=path, problem=error) from error


@asynccontextmanager
async def _open(client: Client, path: str, since: str, accept: str) -> AsyncGenerator[aiohttp.ClientResponse]:
    """Yield the response to a watch once the server accepts it, or raise its error."""
    lifetime = random.randint(*_LIFETIME_SECONDS)
    query = {"watch": "true", "resourceVersion": since, "allowWatchBookmarks": "true", "timeoutSeconds": str(lifetime)}
    # A server need send no bookmarks, so silence proves nothing until the watch should have ended. The connector's
    # keep-alive probes notice a dead connection sooner.
    watch_client = replace(client, read_timeout=lifetime + client.read_timeout)
    async with AsyncExitStack() as stack:
        try:
            # The long timeout is only for an open stream. The response itself must come within the usual time.
            async with asyncio.timeout(client.read_timeout):
                stream = await stack.enter_async_context(watch_client.stream("GET", path, query, [("Accept", accept)]))
                if not 200 <= stream.status < 300:
                    (await client.read(stream)).check()
        except TimeoutError as error:
            raise UnreachableError(messages.WATCH_TIMED_OUT(path=path)) from error
        yield stream


def _event_error(path: str, status: Status) -> ApiError:
    """Convert the object of an ERROR event."""
    seconds = status.details.retry_after_seconds if status.details else None
    retry_after = min(seconds, MAX_RETRY_AFTER_SECONDS) if seconds and seconds > 0 else None
    return ApiError(str(messages.WATCH_REQUEST(path=path)), status.code, status, retry_after)
