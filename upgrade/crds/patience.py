"""Requests that outlast an outage of the server or of a webhook, and lists that outlast their snapshot."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar

from ...core.errors import KforkError
from ...kube.client import JSON, Client, Page
from ...kube.errors import ApiError, UnreachableError

T = TypeVar("T")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5
_MAX_RESTARTS = 3
_UNREADABLE = "convert CR from an invalid group/version"


class OutageError(KforkError):
    """Something that may pass. It is tried again until the time runs out."""


class Patient:
    def __init__(self, client: Client, seconds: float, on_outage: Callable[[str], None]) -> None:
        self.client = client
        self._seconds = seconds
        self.on_outage = on_outage
        self._waiting = 0

    async def retry(self, attempt: Callable[[], Awaitable[T]]) -> T:
        clock, pause = asyncio.get_running_loop().time, _FIRST_PAUSE
        first: KforkError | None = None
        deadline = 0.0
        try:
            while True:
                try:
                    return await attempt()
                except (ApiError, UnreachableError, OutageError) as error:
                    if _UNREADABLE in error.cause:
                        hint = "Objects are stored in a version that the live CRD lacks. Add it again, unserved."
                        raise KforkError(error.cause, hint) from error
                    if isinstance(error, ApiError) and error.status < 500 and error.status != 429:
                        raise
                    if first is None:
                        first, deadline = error, clock() + self._seconds
                        self._waiting += 1
                        if self._waiting == 1:
                            self.on_outage(error.cause)
                    if clock() >= deadline:
                        hint = "Bring the server or the webhook back, and run the command again."
                        raise OutageError(f"still failing after {self._seconds:g} s: {first.cause}", hint) from error
                await asyncio.sleep(min(pause, deadline - clock()))
                pause = min(pause * 2, _LONGEST_PAUSE)
        finally:
            self._waiting -= first is not None

    async def ask(self, method: str, path: str, shape: type[T], **options: Any) -> T:
        async def attempt() -> T:
            return (await self.client.send(method, path, **options)).decode(shape)

        return await self.retry(attempt)

    async def pages(self, path: str, item: type[T], size: int, accept: str = JSON) -> AsyncIterator[Page[T]]:
        """Each object that is there throughout comes at least once."""
        generic: Any = Page
        query, restarts = {"limit": str(size)}, 0
        while True:
            try:
                page: Page[T] = await self.ask("GET", path, generic[item], query=query, accept=accept)
            except ApiError as error:
                restarts += error.next_page in ("", query.get("continue"))
                if error.status != 410 or restarts > _MAX_RESTARTS:
                    raise
                query = {"limit": str(size)} | ({"continue": error.next_page} if error.next_page else {})
                continue
            yield page
            if not page.metadata.next_page:
                return
            query = {"limit": str(size), "continue": page.metadata.next_page}
