"""The signal on which start-up and `gc once` wait for the collector to get further."""

import asyncio
from contextlib import suppress

# A waiter may look at every cluster when it wakes, so one wake-up covers all that happens in this time.
_COALESCE_SECONDS = 0.05


class ActivitySignal:
    """Wakes those who wait for a condition, whenever it may have come true. While nobody waits, it costs nothing.

    It is notified when a job ends, when the event of a write arrives, when a watch changes its state, and when a
    cluster or a source of watches comes or goes.
    """

    __slots__ = ("_event",)

    def __init__(self) -> None:
        self._event: asyncio.Event | None = None

    def notify(self) -> None:
        """Wake everyone who is waiting."""
        if self._event is not None:
            self._event.set()
            self._event = None

    async def wait(self, deadline: float | None = None) -> None:
        """Return shortly after the next notification, or after the event loop's clock reaches `deadline`.

        Check the condition right before each call, with no `await` between, so that no notification is missed.
        """
        if self._event is None:
            self._event = asyncio.Event()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                await self._event.wait()
        await asyncio.sleep(_COALESCE_SECONDS)
