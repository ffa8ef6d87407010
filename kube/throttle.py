"""A client-side limit on requests per second."""

import asyncio

_BURST_SECONDS = 2


class Throttle:
    """A rate limiter that serves its callers in order. After an idle time, it allows a burst of two seconds' worth."""

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._next_slot = float("-inf")

    async def acquire(self) -> None:
        """Wait until one more request may be sent."""
        now = asyncio.get_running_loop().time()
        slot = max(self._next_slot, now - _BURST_SECONDS)
        self._next_slot = slot + self._interval
        if slot > now:
            await asyncio.sleep(slot - now)
