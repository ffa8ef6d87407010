"""One watch request, as a stream of events. Listing first and starting again are the caller's."""

import asyncio
import random
from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Raw, Struct

from ..core.errors import KforkError
from .client import Client, read_whole
from .errors import ApiError, Status, UnreachableError

T = TypeVar("T")

# A bookmark comes every minute, so a longer silence is a dead connection.
_SILENCE_SECONDS = 150


class _Event(Struct):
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
    """Gives `handle` each event after the resourceVersion `since`, bookmarks too, until the server ends the stream.

    An ERROR event is raised like an error status, so an expired version is an ApiError with status 410 either way.
    """
    query = {
        "watch": "true",
        "resourceVersion": since,
        "allowWatchBookmarks": "true",
        # Spread out, so that watches that began together do not all end together.
        "timeoutSeconds": str(random.randint(300, 600)),
    }
    events, objects, request = _decoder(_Event), _decoder(shape), f"watching {path}"
    async with AsyncExitStack() as stack:
        try:
            # Only an open stream may be silent for long.
            async with asyncio.timeout(client.patience):
                exchange = replace(client, patience=_SILENCE_SECONDS).exchange("GET", path, query, [("Accept", accept)])
                answer = await stack.enter_async_context(exchange)
        except TimeoutError as error:
            raise UnreachableError(f"{request}: no answer in time", "Check the server.") from error
        if answer.status != 200:
            (await read_whole(answer)).check()
        opened()
        unfinished = b""
        # Lines are cut here because aiohttp refuses long ones.
        async for chunk in answer.content.iter_any():
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            try:
                for event in map(events.decode, filter(None, lines)):
                    if event.type == "ERROR":
                        status: Status = _decoder(Status).decode(event.object)
                        raise ApiError(request, status.code, status)
                    handle(event.type, objects.decode(event.object))
            except msgspec.DecodeError as error:
                raise KforkError(f"{request}: an event can't be read: {error}", "Check the server.") from error
