"""The whole collector against a world in memory, on a clock that jumps to the next timer."""

import asyncio
import json
import selectors
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import aiohttp
from multidict import CIMultiDict

from kfork.gc import Settings
from kfork.gc.runtime.collector import Collector
from kfork.kube.client import Client
from kfork.kube.credentials import Credential
from kfork.kube.kubeconfig import Cluster


class _JumpingSelector(selectors.SelectSelector):
    """A selector that never waits, and moves its clock forward instead."""

    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "everything waits, and no timer is set"
        # Work takes some time too, or a loop that never sleeps would stop the clock.
        self.now += timeout or 1e-5
        return []


class _VirtualLoop(asyncio.SelectorEventLoop):
    """An event loop that runs on that clock."""

    def __init__(self):
        self._clock = _JumpingSelector()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now


def simulate(main):
    """Run `main()` on a virtual clock and return its result. Fail if it leaves a task behind."""

    async def checked():
        result = await main()
        await asyncio.sleep(1)
        assert asyncio.all_tasks() == {asyncio.current_task()}, "tasks were left behind"
        return result

    with asyncio.Runner(loop_factory=_VirtualLoop) as runner:
        return runner.run(checked())


def now():
    """Return the virtual time in seconds."""
    return asyncio.get_running_loop().time()


class _Session:
    """A stand-in for aiohttp's session, so that all of the real client runs."""

    def __init__(self, world):
        self._world = world

    @asynccontextmanager
    async def request(self, method, url, *, data, timeout, **_):
        try:
            async with asyncio.timeout(timeout.sock_read):
                status, body = await self._world.answer(method, url.path, url.query, data and json.loads(data))
        except TimeoutError:
            raise aiohttp.SocketTimeoutError from None

        async def read():
            return json.dumps(body).encode()

        content = SimpleNamespace(iter_any=lambda: body)
        try:
            yield SimpleNamespace(
                status=status, method=method, url=url, headers=CIMultiDict(), read=read, content=content
            )
        finally:
            if not isinstance(body, dict):
                await body.aclose()


class _NoCredentials:
    """Credentials that add nothing to a request."""

    async def get(self):
        return Credential((), None, 0)


@asynccontextmanager
async def collector_of(world, give_up=False, **settings):
    """Run a collector against a world, and yield it. Its `log` attribute collects the log entries."""
    log = []
    client = Client("http://world", Cluster(), _NoCredentials(), _Session(world))
    collector = Collector(client, Settings(**{"qps": 0} | settings), log.append, give_up=give_up, jitter_seed=0)
    collector.log = log
    task = asyncio.create_task(collector.run())
    try:
        yield collector
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
