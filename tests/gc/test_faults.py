"""Resyncs, transport faults and scale, against a simulated shard on a virtual clock."""

import asyncio
import gc
import itertools
import weakref

import aiohttp
import msgspec
import pytest

from kfork.gc import ObjectChange
from kfork.gc.runtime.once import remaining_problems, wait_until_swept
from kfork.gc.watching.wildcard_gaps import CrdObject
from support.simulation import collector_of, notices, now, sample, simulate
from support.world import BINDINGS, CONFIG_MAPS, CRDS, ROLES, SECRETS, Kind, Request, World

WIDGETS = Kind("x.test", "Widget", "widgets")
NOBODY = {"apiVersion": "v1", "kind": "ConfigMap", "name": "nobody", "uid": "none"}
NEVER = 3600
both_ways = pytest.mark.parametrize("scope", [{"clusters": ("a", "b")}, {"all_clusters": True}], ids=["named", "all"])


class Scripted(World):
    """A world whose `script` sees each request first and may answer it, and whose `stalled` resources are silent."""

    def __init__(self, clusters=("a", "b")):
        super().__init__()
        self.script = None
        self.stalled = set()
        for cluster in clusters:
            self.add_cluster(cluster)

    async def respond(self, request, query, body):
        await asyncio.sleep(0.01)
        return (self.script and await self.script(request)) or await super().respond(request, query, body)

    async def lag(self, request):
        while request.resource in self.stalled:
            await asyncio.sleep(0.1)

    def fail(self, applies, answer):
        """Give a status and a body, or with "hang" no answer, to the requests for which `applies` holds."""

        async def script(request):
            if not applies(request):
                return None
            if answer == "hang":
                await asyncio.sleep(NEVER)
            return answer

        self.script = script

    async def seconds_until_gone(self, *things):
        began = now()
        while any(map(self.has, things)):
            assert now() < began + 300, things
            await asyncio.sleep(0.01)
        return now() - began


def simulated(test):
    """Run a test with a started collector, once for named clusters and once for a whole shard."""

    def run(scope):
        async def main():
            world = Scripted()
            async with collector_of(world, resync_period=NEVER, **scope) as collector:
                await asyncio.sleep(5)
                await test(world, collector)

        simulate(main)

    run.__name__ = test.__name__
    return both_ways(run)


@simulated
async def test_failed_resync_is_retried_without_another_event(world, collector):
    world.fail(lambda request: request.verb == "discover", (503, {}))
    world.define("a", WIDGETS)
    garbage = world.make("a", WIDGETS, [NOBODY])
    await asyncio.sleep(10)
    assert 4 < sample(collector, "resyncs_total", result="failed") < 12
    assert len(notices(collector, "resync-failed")) == 1
    world.script = None
    assert await world.seconds_until_gone(garbage) < 10
    assert collector.problems() == []


@simulated
async def test_no_finalizer_goes_while_the_resync_after_an_event_fails(world, collector):
    await world.seconds_until_gone(world.make("a", SECRETS, [NOBODY]))
    world.fail(lambda request: request.verb == "discover", (503, {}))
    world.define("a", WIDGETS)
    owner = world.make("a", CONFIG_MAPS)
    dependent = world.make("a", WIDGETS, [owner.ref(block=True)], finalizers=["example.com/hold"])
    world.delete(owner, "Foreground")
    assert await world.seconds_until_gone(world.make("a", SECRETS, [NOBODY])) < 1
    await asyncio.sleep(10)
    world.script = None
    await asyncio.sleep(60)
    assert world.has(owner)
    assert dependent.terminating


@both_ways
def test_periodic_resync_finds_a_kind_that_no_event_announced(scope):
    async def main():
        world = Scripted()
        async with collector_of(world, resync_period=20, **scope):
            await asyncio.sleep(5)
            for cluster in world.kinds:
                world.kinds[cluster] = world.kinds[cluster] | {WIDGETS.name: WIDGETS}
            return await world.seconds_until_gone(world.make("b", WIDGETS, [NOBODY]))

    assert 10 < simulate(main) < 20


@pytest.mark.parametrize("announcer", ["apibindings.apis.kcp.io", "logicalclusters.core.kcp.io", "apiservices"])
def test_each_kind_of_event_starts_a_resync(announcer):
    async def main():
        world, services = Scripted(), Kind("apiregistration.k8s.io", "APIService", "apiservices", False)
        world.kinds["a"] = world.kinds["a"] | {services.name: services}
        async with collector_of(world, resync_period=NEVER, clusters=("a",)):
            await asyncio.sleep(5)
            world.kinds["a"] = world.kinds["a"] | {WIDGETS.name: WIDGETS}
            world.make("a", world.kinds["a"].get(announcer, services))
            return await world.seconds_until_gone(world.make("a", WIDGETS, [NOBODY]))

    assert simulate(main) < 0.5


@simulated
async def test_burst_coalesces_and_a_resync_that_changes_nothing_takes_no_lock(world, collector):
    await world.seconds_until_gone(world.make("a", SECRETS, [NOBODY]))
    before = sample(collector, "resyncs_total", result="complete"), sample(collector, "lock_hold_seconds_count")
    for _ in range(200):
        world.make("a", BINDINGS)
        await asyncio.sleep(0.001)
    await asyncio.sleep(10)
    assert 1 <= sample(collector, "resyncs_total", result="complete") - before[0] <= 5
    assert sample(collector, "lock_hold_seconds_count") == before[1]


@simulated
async def test_kind_that_hangs_holds_its_own_cluster_briefly_and_no_other(world, collector):
    world.fail(lambda request: request.resource == WIDGETS.name, "hang")
    world.define("a", WIDGETS)
    widget = world.make("a", WIDGETS, [NOBODY])
    await asyncio.sleep(0.5)
    here, elsewhere = (world.make(cluster, SECRETS, [NOBODY]) for cluster in "ab")
    assert await world.seconds_until_gone(elsewhere) < 0.2
    assert 1 < await world.seconds_until_gone(here) < 3
    assert [entry.subject for entry in notices(collector, "kind-set-aside")] == [WIDGETS.name]
    world.script = None
    await world.seconds_until_gone(widget)


@simulated
async def test_kind_that_vanishes_during_its_resync_does_not_deadlock(world, collector):
    async def vanish(request):
        if request.resource == WIDGETS.name and WIDGETS.name in world.kinds["a"]:
            world.undefine("a", WIDGETS.name)

    world.script = vanish
    world.define("a", WIDGETS)
    await asyncio.sleep(0.2)
    assert await world.seconds_until_gone(world.make("a", SECRETS, [NOBODY])) < 0.5


@pytest.mark.parametrize(
    "answer",
    [
        {"items": []},
        {"items": [{"metadata": {"name": "x.test"}, "versions": [{"version": "v1", "freshness": "Stale"}]}]},
    ],
    ids=["empty", "partial"],
)
def test_watches_outlast_bad_discovery(answer):
    async def main():
        world = Scripted()
        world.define("a", WIDGETS)
        async with collector_of(world, resync_period=5, clusters=("a",)) as collector:
            await asyncio.sleep(2)
            watches = sample(collector, "watches")
            world.fail(lambda request: (request.verb, request.resource) == ("discover", "apis"), (200, answer))
            await asyncio.sleep(60)
            assert sample(collector, "watches") == world.open_watches == watches
            assert {found.rule for found in collector.problems()} & {"resync-failed", "group-undiscovered"}
            assert await world.seconds_until_gone(world.make("a", WIDGETS, [NOBODY])) < 0.5

    simulate(main)


@simulated
async def test_relist_after_a_410_sees_the_deletions_in_the_gap(world, collector):
    owner, other = world.make("a", CONFIG_MAPS), world.make("a", SECRETS)
    dependent = world.make("a", SECRETS, [owner.ref()])
    blocker = world.make("a", CONFIG_MAPS, [other.ref(block=True)], finalizers=["example.com/hold"])
    world.delete(other, "Foreground")
    await asyncio.sleep(5)
    world.stalled.add(CONFIG_MAPS.name)
    world.delete(owner)
    world.update(blocker, finalizers=[])
    world.compact()
    world.stalled.clear()
    assert await world.seconds_until_gone(dependent, other) < 1
    assert collector.problems() == []


@simulated
async def test_owner_that_comes_and_goes_unseen_is_noticed(world, collector):
    world.stalled.add(CONFIG_MAPS.name)
    owner = world.make("a", CONFIG_MAPS)
    dependent = world.make("a", SECRETS, [owner.ref()])
    await asyncio.sleep(100)
    assert world.has(dependent)
    world.delete(owner)
    assert await world.seconds_until_gone(dependent) <= 31


@simulated
async def test_deletion_event_alone_does_not_condemn_dependents(world, collector):
    """When kcp moves a cluster to another shard, the old one reports its objects as deleted."""
    owner = world.make("a", CONFIG_MAPS)
    dependent = world.make("a", SECRETS, [owner.ref()])
    await world.seconds_until_gone(world.make("a", SECRETS, [NOBODY]))
    for answer in ((503, {}), (404, {"message": "no such route"}), (403, {}), (200, {"metadata": {}})):
        world.fail(lambda request: request.verb == "get", answer)
        if world.has(owner):
            world.remove(owner)
        await asyncio.sleep(60)
        assert world.has(dependent)


@simulated
async def test_deletion_whose_answer_is_lost_is_still_in_the_log(world, collector):
    garbage = world.make("a", SECRETS, [NOBODY])

    async def lose_answer(request):
        if request.verb == "delete":
            world.remove(garbage)
            raise aiohttp.ServerDisconnectedError

    world.script = lose_answer
    await asyncio.sleep(5)
    [entry] = notices(collector, "write-failed")
    assert garbage.name in entry.subject
    assert "was to be deleted because its owner ConfigMap nobody does not exist" in entry.message


@simulated
async def test_orphan_deletion_waits_for_a_kind_that_cannot_be_listed(world, collector):
    world.fail(lambda request: request.resource == SECRETS.name, (500, {"message": "broken"}))
    world.stalled.add(SECRETS.name)
    owner, foreground = world.make("a", CONFIG_MAPS), world.make("a", CONFIG_MAPS)
    unseen, seen = world.make("a", SECRETS, [owner.ref()]), world.make("a", CONFIG_MAPS, [owner.ref()])
    world.delete(owner, "Orphan")
    world.delete(foreground, "Foreground")
    await asyncio.sleep(100)
    assert (world.has(owner), world.has(foreground), seen.owners) == (True, False, [])
    assert "secrets: " in notices(collector, "orphaning-held")[0].message
    world.script = None
    await world.seconds_until_gone(owner)
    assert unseen.owners == []


@simulated
async def test_crd_that_is_served_before_discovery_shows_it(world, collector):
    shown = {root: await World.respond(world, Request("discover", "a", root), {}, None) for root in ("api", "apis")}

    async def stale_discovery(request):
        return shown[request.resource] if request.verb == "discover" else None

    world.script = stale_discovery
    world.stalled.add(CRDS.name)
    world.define("a", WIDGETS)
    owner = world.make("a", ROLES)
    dependent, garbage = world.make("a", WIDGETS, [owner.ref()]), world.make("a", WIDGETS, [NOBODY])
    world.delete(owner, "Orphan")
    await world.seconds_until_gone(owner)
    assert dependent.owners == []
    world.stalled.clear()
    assert await world.seconds_until_gone(garbage) < 1


@simulated
async def test_kind_that_moved_to_another_plural_unseen_keeps_its_dependents(world, collector):
    world.define("a", WIDGETS)
    await world.seconds_until_gone(world.make("a", WIDGETS, [NOBODY]))
    await asyncio.sleep(5)
    moved = WIDGETS._replace(plural="gizmos")
    world.kinds["a"] = world.kinds["a"] | {WIDGETS.name: WIDGETS._replace(kind="Other"), moved.name: moved}
    dependent = world.make("a", SECRETS, [world.make("a", moved).ref()])
    await asyncio.sleep(100)
    assert world.has(dependent)


@simulated
async def test_hanging_deletes_of_one_kind_stall_no_other(world, collector):
    world.fail(lambda request: request.verb == "delete" and request.resource == SECRETS.name, "hang")
    for _ in range(500):
        world.make("a", SECRETS, [NOBODY])
    await asyncio.sleep(0.2)
    assert await world.seconds_until_gone(*(world.make(cluster, CONFIG_MAPS, [NOBODY]) for cluster in "ab")) < 1


@pytest.mark.parametrize("qps", [0, 200])
def test_quiet_tenant_is_served_while_another_deletes_thousands(qps):
    async def main():
        world = Scripted()
        owner = world.make("a", CONFIG_MAPS)
        crowd = [world.make("a", SECRETS, [owner.ref()]) for _ in range(4000)]
        async with collector_of(world, all_clusters=True, qps=qps):
            await asyncio.sleep(5)
            world.delete(owner)
            await asyncio.sleep(0.2)
            assert await world.seconds_until_gone(world.make("b", SECRETS, [NOBODY])) < 1
            assert sum(map(world.has, crowd)) > 1000
            seconds = await world.seconds_until_gone(*crowd)
            assert world.requests["delete"] + world.requests["get"] <= 4000 + 5
            assert not qps or seconds > 14

    simulate(main)


def test_tenant_that_hangs_on_many_kinds_stalls_neither_others_nor_its_own_healthy_kinds():
    async def main():
        world, kinds = Scripted(), [Kind("x.test", f"K{number}", f"k{number}s") for number in range(20)]
        world.fail(lambda request: request.verb == "delete" and request.resource.endswith(".test"), "hang")
        for kind in kinds:
            world.define("a", kind)
            for _ in range(40):
                world.make("a", kind, [NOBODY])
        async with collector_of(world, all_clusters=True, qps=200):
            await asyncio.sleep(10)
            return [await world.seconds_until_gone(world.make(cluster, SECRETS, [NOBODY])) for cluster in "ab"]

    assert max(simulate(main)) < 0.5


def test_sweep_reads_each_unwatched_owner_once_and_gives_up_on_what_hangs():
    async def main():
        world = Scripted()
        asked = []
        world.fail(lambda request: asked.append(request) or request.verb == "delete", "hang")
        for _ in range(100):
            world.make("a", CONFIG_MAPS, [world.make("a", SECRETS).ref()])
        hanging = world.make("a", CONFIG_MAPS, [NOBODY])
        async with collector_of(world, give_up=True, clusters=("a",), ignore=("secrets",)) as collector:
            await wait_until_swept(collector)
            assert [(found.rule, hanging.name in found.path) for found in remaining_problems(collector)] == [
                ("write-failed", True)
            ]
            owner_kinds = (SECRETS.name, CONFIG_MAPS.name)
            return now(), sum(request.verb == "get" and request.resource in owner_kinds for request in asked)

    seconds, reads = simulate(main)
    # The hang outlasts one round of reading the owners again.
    assert seconds < 40
    assert reads <= 201


def sweep_of(world, **settings):
    """Sweep a world, and return the problems that remain and the seconds that it took."""

    async def main():
        async with collector_of(world, give_up=True, resync_period=NEVER, **settings) as collector:
            await wait_until_swept(collector)
            return remaining_problems(collector), now()

    return simulate(main)


@both_ways
def test_sweep_ends_as_soon_as_a_cascade_does(scope):
    world = Scripted()
    chain = [world.make("a", SECRETS, [NOBODY])]
    for kind in (CONFIG_MAPS, SECRETS) * 3:
        chain.append(world.make("a", kind, [chain[-1].ref()]))
    problems, seconds = sweep_of(world, **scope)
    assert (problems, any(map(world.has, chain))) == ([], False)
    assert seconds < 2


@both_ways
def test_sweep_reports_a_write_whose_event_never_comes(scope):
    world = Scripted()
    world.make("a", SECRETS, [NOBODY])
    world.stalled.add(SECRETS.name)
    problems, seconds = sweep_of(world, **scope)
    assert [problem.rule for problem in problems] == ["event-missing"]
    assert 15 < seconds < 17


@both_ways
def test_sweep_ends_when_no_cluster_can_be_discovered(scope):
    world = Scripted()
    # With named clusters, the first requests only check that a server answers.
    world.fail(lambda request: request.verb == "discover" and (now() > 0.025 or "all_clusters" in scope), (503, {}))
    problems, seconds = sweep_of(world, **scope)
    assert {problem.rule for problem in problems} == {"resync-failed"}
    assert seconds < 10


def test_sweep_includes_a_cluster_that_is_served_apart():
    world, gadgets = Scripted(), WIDGETS._replace(kind="Gadget")
    world.wildcard_kinds = {}
    world.define("a", WIDGETS)
    world.define("b", gadgets)
    garbage = world.make("b", gadgets, [NOBODY])
    problems, _ = sweep_of(world, all_clusters=True)
    assert (problems, world.has(garbage)) == ([], False)


@both_ways
@pytest.mark.parametrize(("status", "rule", "detail"), [(403, "kind-forbidden", 403), (500, "kind-set-aside", None)])
def test_only_a_forbidden_kind_has_a_status(scope, status, rule, detail):
    world = Scripted()
    world.fail(lambda request: request.resource == SECRETS.name, (status, {"message": "no"}))
    problems, _ = sweep_of(world, **scope)
    assert {(problem.rule, problem.details.get("status")) for problem in problems} == {(rule, detail)}


@pytest.mark.parametrize("status", [429, 503])
def test_watch_waits_as_long_as_it_is_told_and_a_sweep_does_not_wait_for_it(status):
    def refusing(times):
        world = Scripted()
        is_refused = lambda r: (r.verb, r.resource) == ("watch", SECRETS.name) and not times.append(now())  # noqa: E731
        world.fail(is_refused, (status, {"details": {"retryAfterSeconds": 45}}))
        return world

    async def watch_times():
        times = []
        async with collector_of(refusing(times), clusters=("a",)):
            await asyncio.sleep(200)
        return times

    assert [round(later - earlier) for earlier, later in itertools.pairwise(simulate(watch_times))] == [45] * 4
    problems, seconds = sweep_of(refusing([]), clusters=("a",))
    assert ([problem.rule for problem in problems], seconds < 1) == (["kind-set-aside"], True)


def test_bookmark_of_a_crd_watch_can_be_read():
    bookmark = b'{"metadata": {"resourceVersion": "7"}, "spec": {"names": {"kind": ""}, "versions": null}}'
    assert msgspec.json.decode(bookmark, type=CrdObject).metadata.resource_version == "7"


def test_watches_and_requests_do_not_grow_with_clusters():
    async def cost(count):
        world = Scripted([f"tenant-{number}" for number in range(count)])
        for cluster in world.kinds:
            world.define(cluster, WIDGETS)
            world.make(cluster, SECRETS, [world.make(cluster, WIDGETS).ref()])
        async with collector_of(world, all_clusters=True):
            await asyncio.sleep(100)
            return world.open_watches, world.requests["discover"], world.requests["get"]

    assert simulate(lambda: cost(3)) == simulate(lambda: cost(400))


def test_cluster_that_the_wildcard_leaves_out_is_served_apart_until_it_is_deleted():
    async def main():
        world, gadgets = Scripted(), WIDGETS._replace(kind="Gadget")
        world.wildcard_kinds = {}
        world.define("a", WIDGETS)
        world.define("b", gadgets)
        # Its kind stays the wildcard's for as long as any tenant has the plural.
        world.undefine("a", WIDGETS.name)
        async with collector_of(world, all_clusters=True) as collector:
            await asyncio.sleep(5)
            assert await world.seconds_until_gone(world.make("b", gadgets, [NOBODY])) < 1
            assert [entry.cluster for entry in notices(collector, "served-apart")] == ["b"]
            world.remove_cluster("b")
            await asyncio.sleep(5)
            assert len(collector.sources) == 1

    simulate(main)


def test_deleted_cluster_leaves_nothing_in_memory():
    async def main():
        world = Scripted()
        world.define("b", WIDGETS)
        world.make("b", WIDGETS, [NOBODY | {"kind": "Unknown"}])
        world.delete(world.make("b", ROLES), "Orphan")
        async with collector_of(world, all_clusters=True) as collector:
            await asyncio.sleep(5)
            [source] = collector.sources
            cluster = weakref.ref(source.clusters["b"])
            world.undefine("b", WIDGETS.name)
            world.remove_cluster("b")
            await asyncio.sleep(5)
            gc.collect()
            assert cluster() is None
            assert (list(source.clusters), WIDGETS.name in source.watches.by_name) == (["a"], False)

    simulate(main)


def test_dry_run_logs_what_a_real_run_does():
    async def changes(dry_run):
        world = Scripted()
        top, leaving, living = (world.make("a", CONFIG_MAPS) for _ in range(3))
        middle = world.make("a", SECRETS, [top.ref(block=True)])
        world.make("a", CONFIG_MAPS, [world.make("a", SECRETS, [middle.ref(block=True)]).ref()])
        world.make("a", SECRETS, [leaving.ref()])
        world.make("a", SECRETS, [living.ref(), NOBODY])
        world.delete(top, "Foreground")
        world.delete(leaving, "Orphan")
        async with collector_of(world, clusters=("a",), dry_run=dry_run) as collector:
            await asyncio.sleep(100)
        assert (world.requests["delete"] + world.requests["patch"] == 0) == dry_run
        return sorted((e.event, e.uid, e.policy) for e in collector.log if isinstance(e, ObjectChange))

    real = simulate(lambda: changes(False))
    assert len(real) == 9
    assert simulate(lambda: changes(True)) == real
