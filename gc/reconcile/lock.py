"""The reader-writer lock of one logical cluster."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import asynccontextmanager, suppress

_DRAIN_TIMEOUT_SECONDS = 1


class ReadWriteLock:
    """Keeps a cluster's jobs from acting on a graph that lacks a kind.

    Jobs are the readers. The writer is a resync that starts a watch, until that watch has listed. Readers never wait:
    a job that is refused is deferred, so that a locked cluster keeps no worker from the others.
    """

    __slots__ = ("_drained", "_readers", "_writing")

    def __init__(self) -> None:
        self._writing = False
        self._readers = 0
        self._drained: asyncio.Event | None = None

    @property
    def has_writer(self) -> bool:
        """Whether a writer holds the lock, or waits for the readers to finish."""
        return self._writing

    def try_read(self) -> bool:
        """Take the lock for reading unless it has a writer, and return whether that worked."""
        if self._writing:
            return False
        self._readers += 1
        return True

    def end_read(self) -> None:
        """Release the lock after a successful `try_read`."""
        self._readers -= 1
        if self._drained and not self._readers:
            self._drained.set()

    @asynccontextmanager
    async def write(self) -> AsyncGenerator[None]:
        """Hold the lock for writing. New readers are refused at once, and those at work get a moment to finish.

        Writers do not exclude each other. There is only one, because the queue never runs a resync twice at once.
        """
        self._writing = True
        try:
            if self._readers:
                self._drained = asyncio.Event()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_DRAIN_TIMEOUT_SECONDS):
                        await self._drained.wait()
            yield
        finally:
            self._writing = False
            self._drained = None
