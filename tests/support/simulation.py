"""The whole collector against a world in memory, on a clock that jumps to the next timer."""

import asyncio
import json
import selectors
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import aiohttp
from multidict import CIMultiDict

from kfork.gc import Notice, Settings
from kfork.gc.runtime.collector import Collector
from kfork.gc.runtime.gauges import update_gauges
from kfork.gc.server.connections import Connections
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

    # With no pool of connections, a DELETE comes here too.
    connector = None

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

        details = body.get("details", {}) if isinstance(body, dict) else {}
        headers = CIMultiDict(
            {"Retry-After": str(details["retryAfterSeconds"])} if "retryAfterSeconds" in details else {}
        )
        content = SimpleNamespace(iter_any=lambda: body)
        try:
            yield SimpleNamespace(status=status, method=method, url=url, headers=headers, read=read, content=content)
        finally:
            if not isinstance(body, dict):
                await body.aclose()


class _NoCredentials:
    """Credentials that add nothing to a request."""

    async def get(self):
        return Credential((), None, 0)


def connections_to(world, server="http://world"):
    """Return connections whose every request goes to a world."""
    return Connections(Client(server, Cluster(), _NoCredentials(), _Session(world)))


@asynccontextmanager
async def collector_of(world, give_up=False, server="http://world", election=None, **settings):
    """Run a collector against a world, and yield it. Its `log` attribute collects the log entries."""
    log = []
    collector = Collector(
        connections_to(world, server),
        Settings(**{"qps": 0} | settings),
        log.append,
        election,
        is_sweep=give_up,
        jitter_seed=0,
    )
    collector.log = log
    task = asyncio.create_task(collector.run())
    try:
        yield collector
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task


def notices(collector, event):
    """Return the notices of one event that a collector has logged."""
    return [entry for entry in collector.log if isinstance(entry, Notice) and entry.event == event]


def sample(collector, name, **labels):
    """Return the sum of those samples of a metric that have these labels."""
    update_gauges(collector)
    samples = (s for family in collector.services.journal.metrics.registry.collect() for s in family.samples)
    return sum(s.value for s in samples if s.name == f"kfork_gc_{name}" and labels.items() <= s.labels.items())


async def within(seconds, check):
    """Wait until `check` returns something true. Fail if that takes longer than `seconds` of virtual time."""
    deadline = now() + seconds
    while not check():
        assert now() < deadline, f"still false after {seconds} s"
        await asyncio.sleep(0.05)
