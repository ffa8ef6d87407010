"""A client-side limit on requests a second."""

import asyncio

_BURST_SECONDS = 2


class Throttle:
    """Turns are given in the order asked. After a quiet time, two seconds' worth go at once."""

    def __init__(self, per_second: float) -> None:
        self._interval = 1 / per_second
        self._next = float("-inf")

    async def turn(self) -> None:
        now = asyncio.get_running_loop().time()
        mine = max(self._next, now - _BURST_SECONDS)
        self._next = mine + self._interval
        if mine > now:
            await asyncio.sleep(mine - now)
