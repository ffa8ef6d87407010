"""One watch request, read as a stream of events. The caller lists first, and watches again when the stream ends."""

import asyncio
import random
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from . import messages
from .client import Client, read_response
from .errors import ApiError, Status, UnreachableError

T = TypeVar("T")

# The server sends a bookmark every minute, so a much longer silence means that the connection is dead.
_IDLE_TIMEOUT_SECONDS = 150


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
    ApiError with status 410 in either form.
    """
    query = {
        "watch": "true",
        "resourceVersion": since,
        "allowWatchBookmarks": "true",
        # Random, so that watches that began together do not all end together.
        "timeoutSeconds": str(random.randint(300, 600)),
    }
    decode_event = _decoder(_WatchEvent).decode
    decode_object = _decoder(shape).decode
    watch_client = replace(client, read_timeout=_IDLE_TIMEOUT_SECONDS)
    async with AsyncExitStack() as stack:
        try:
            # The long idle timeout is only for an open stream. The response itself must come within the usual time.
            async with asyncio.timeout(client.read_timeout):
                stream = await stack.enter_async_context(watch_client.stream("GET", path, query, [("Accept", accept)]))
        except TimeoutError as error:
            raise UnreachableError(messages.WATCH_TIMED_OUT(path=path)) from error
        if stream.status != 200:
            (await read_response(stream)).check()
        opened()
        partial_line = b""
        # Lines are split here because aiohttp's own line reader refuses long ones.
        async for chunk in stream.content.iter_any():
            *lines, partial_line = (partial_line + chunk).split(b"\n")
            try:
                for line in filter(None, lines):
                    event = decode_event(line)
                    if event.type == "ERROR":
                        status: Status = _decoder(Status).decode(event.object)
                        raise ApiError(str(messages.WATCH_REQUEST(path=path)), status.code, status)
                    handle(event.type, decode_object(event.object))
            except msgspec.DecodeError as error:
                raise messages.WATCH_EVENT_INVALID(path=path, problem=error) from error
