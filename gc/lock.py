"""The reader-writer lock of one logical cluster. Workers read; a resync that starts watches writes."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress

_DRAIN_SECONDS = 1


class ReadWriteLock:
    """Readers never wait: one that is refused puts its job aside, so a held cluster keeps no worker from the others."""

    __slots__ = ("_drained", "_readers", "held")

    def __init__(self) -> None:
        self.held = False
        self._readers = 0
        self._drained: asyncio.Event | None = None

    def try_read(self) -> bool:
        if not self.held:
            self._readers += 1
        return not self.held

    def end_read(self) -> None:
        self._readers -= 1
        if self._drained and not self._readers:
            self._drained.set()

    @asynccontextmanager
    async def write(self) -> AsyncGenerator[None]:
        """Refuses new readers at once, and lets those at work finish, unless one hangs. One writer at a time."""
        self.held = True
        try:
            if self._readers:
                self._drained = asyncio.Event()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_DRAIN_SECONDS):
                        await self._drained.wait()
            yield
        finally:
            self.held, self._drained = False, None
