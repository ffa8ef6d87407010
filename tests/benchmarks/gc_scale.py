"""`kfork gc run --all-clusters` over HTTP against a simulated shard. Exits 1 if a target is missed."""

import asyncio
import json
import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from aiohttp import web

from support.collector import collecting
from support.objects import eventually
from support.router import serving
from support.servers import write_kubeconfig
from support.world import BINDINGS, CONFIG_MAPS, ROLES, SECRETS, Kind, World

WIDGETS = Kind("example.test", "Widget", "widgets")
CROWD = 10_000


class Measurement(NamedTuple):
    """What one size of shard costs."""

    watches: int
    resident_kib: int
    max_wait: float


def shard_of(count):
    """Return a world of `count` clusters. Each has twelve objects, a CRD and two owned ones among them."""
    world = World()
    for number in range(count):
        cluster = f"{number:016x}"
        world.add_cluster(cluster)
        world.define(cluster, WIDGETS)
        for kind in (BINDINGS, BINDINGS, ROLES, CONFIG_MAPS, SECRETS):
            world.make(cluster, kind)
        for kind in (CONFIG_MAPS, WIDGETS):
            world.make(cluster, SECRETS, [world.make(cluster, kind).ref()])
    return world


def measure(count, folder):
    """Return the number of watches, the resident KiB, and a quiet tenant's longest wait, for `count` clusters."""
    world, loops = shard_of(count), set()
    busy, quiet = list(world.kinds)[-2:]

    async def handle(request):
        loops.add(asyncio.get_running_loop())
        body = await request.read()
        status, answer = await world.answer(request.method, request.path, request.query, body and json.loads(body))
        if isinstance(answer, dict):
            return web.json_response(answer, status=status)
        response = web.StreamResponse()
        await response.prepare(request)
        try:
            async for chunk in answer:
                await response.write(chunk)
        finally:
            await answer.aclose()
        return response

    def change(action):
        async def in_server_thread():
            return action()

        return asyncio.run_coroutine_threadsafe(in_server_thread(), next(iter(loops))).result()

    with (
        serving(handle) as url,
        collecting(
            write_kubeconfig(folder / "kubeconfig", {"server": url}, {}), "--all-clusters", "--qps=0"
        ) as collector,
    ):
        time.sleep(3)
        assert collector.metric("clusters") == count
        resident = int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{collector.process.pid}/status").read_text())[1])
        watches = world.open_watches
        owner = change(lambda: world.make(busy, CONFIG_MAPS))
        crowd = change(lambda: [world.make(busy, SECRETS, [owner.ref()]) for _ in range(CROWD)])
        owners = change(lambda: [world.make(quiet, CONFIG_MAPS) for _ in range(500)])
        dependents = change(lambda: [world.make(quiet, SECRETS, [each.ref()]) for each in owners])
        time.sleep(3)
        change(lambda: world.delete(owner))
        waits = []
        while any(map(world.has, reversed(crowd))):
            start, dependent = time.perf_counter(), dependents.pop()
            change(lambda: world.delete(owners.pop()))
            eventually(lambda dependent=dependent: not world.has(dependent))
            waits.append(time.perf_counter() - start)
            time.sleep(0.2)
    print(f"{count} clusters: {watches} watches, {resident / 1024:.0f} MiB; while one tenant deletes {CROWD} objects,")
    print(f"  a quiet tenant's garbage goes in at most {max(waits):.2f} s ({len(waits)} tries)")
    return Measurement(watches, resident, max(waits))


def main():
    """Measure 1,000 and 10,000 clusters, and return the exit code."""
    with TemporaryDirectory() as folder:
        few, many = (measure(count, Path(folder)) for count in (1_000, 10_000))
    each = (many.resident_kib - few.resident_kib) / 9_000
    print(f"an idle cluster: {each:.1f} KiB")
    met = few.watches == many.watches and each <= 20 and max(few.max_wait, many.max_wait) <= 2
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
