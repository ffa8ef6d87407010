"""The collector's commands as functions. They run on uvloop, whose TLS costs a fraction of asyncio's own."""

import asyncio
import gc as python_gc
import resource
import signal
import threading
from collections.abc import AsyncGenerator, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import uvloop

from ..core.errors import KforkError
from ..core.findings import Finding
from ..kube.client import connect
from ..kube.kubeconfig import find_access
from .api import Api
from .collector import Collector
from .health import serve_health
from .journal import Change, Notice, Sink, finding
from .kinds import read_kinds
from .model import Node, Standing
from .settings import Election, Settings
from .sweep import leftovers, until_swept
from .targets import one_cluster

if TYPE_CHECKING:
    from .ownership import Ownership


class Sweep(NamedTuple):
    changes: list[Change]
    findings: list[Finding]


def run(settings: Settings, log: Sink, election: Election | None = None, listen: tuple[str, int] | None = None) -> None:
    """Collects until SIGTERM or SIGINT."""
    if election and settings.dry_run:
        raise KforkError("a dry run would keep the lease from a real collector", "Leave out --leader-elect.")
    access = find_access(settings.kubeconfig, settings.context)
    _allow_many_connections()
    # Python's own collector would otherwise walk every module again for each few requests.
    python_gc.freeze()
    python_gc.set_threshold(20_000)
    election = election and replace(election, namespace=election.namespace or access.namespace)

    async def main() -> None:
        async with connect(access) as client:
            collector = Collector(client, settings, log, election)
            async with serve_health(collector, listen), _until_signal() as signalled:
                await _first_of(collector.run(), signalled.wait())
            collector.services.journal.note("stopped", "", "", "Stopped on a signal.")

    uvloop.run(main())


def once(settings: Settings, *, log: Sink | None = None, timeout: float = 600) -> Sweep:
    """Collects until nothing more can be done, cascades included. `log` gets each entry as it happens."""
    access = find_access(settings.kubeconfig, settings.context)
    _allow_many_connections()
    sweep = Sweep([], [])

    def sink(entry: Change | Notice) -> None:
        if isinstance(entry, Change):
            sweep.changes.append(entry)
        if log:
            log(entry)

    async def finish(collector: Collector, signalled: asyncio.Event) -> None:
        ended = await _first_of(until_swept(collector), signalled.wait(), asyncio.sleep(timeout))
        sweep.findings.extend(leftovers(collector))
        if ended:
            why = "A signal stopped the sweep." if signalled.is_set() else f"The sweep took over {timeout:g} s."
            sweep.findings.append(finding("unfinished", "error", "", access.cluster.server, f"{why} Run it again."))

    async def main() -> None:
        async with connect(access) as client, _until_signal() as signalled:
            collector = Collector(client, settings, sink, sweep=True)
            await _first_of(collector.run(), finish(collector, signalled))

    uvloop.run(main())
    return sweep


def look(
    settings: Settings, name: str | None, namespace: str | None, *, whole: bool
) -> "tuple[Ownership, Node | None]":
    """Reads KIND/NAME and its owners. All else around it is listed if `whole`, or if its deletion may wait for that."""
    from .ownership import Ownership

    access = find_access(settings.kubeconfig, settings.context)

    async def main() -> tuple[Ownership, Node | None]:
        async with connect(access) as client:
            target = one_cluster(client, next(iter(settings.clusters), None))
            ownership = Ownership(target.name, Api(target.client), await read_kinds(target.client, settings.ignore))
            node = None if name is None else await ownership.find(name, namespace or access.namespace)
            if whole or (node and node.standing is not Standing.ALIVE):
                await ownership.list_all(node.namespace if node else namespace or "")
            await ownership.follow_owners()
            return ownership, node

    return uvloop.run(main())


def _allow_many_connections() -> None:
    """Each watch is one, and the usual soft limit is a thousand files."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


async def _first_of(*coroutines: Coroutine[Any, Any, object]) -> int:
    """Runs them until one ends, lets the others clean up, and returns its position. Any error is raised."""
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        results = await asyncio.gather(*tasks, return_exceptions=True)
    for result in results:
        while isinstance(result, ExceptionGroup):
            result = result.exceptions[0]  # pyright: ignore[reportUnknownVariableType, reportUnknownMemberType]
        if isinstance(result, Exception):
            raise result
    return min(map(tasks.index, done))


@asynccontextmanager
async def _until_signal() -> AsyncGenerator[asyncio.Event]:
    loop, signalled = asyncio.get_running_loop(), asyncio.Event()
    numbers = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()
    before = {number: signal.getsignal(number) for number in numbers}
    for number in numbers:
        loop.add_signal_handler(number, signalled.set)
    try:
        yield signalled
    finally:
        for number, handler in before.items():
            loop.remove_signal_handler(number)
            signal.signal(number, handler or signal.SIG_DFL)
