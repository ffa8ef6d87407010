"""Following workspaces and shards as they come, go and move, against a simulated kcp on a virtual clock."""

import asyncio
import functools

import pytest

from kfork.core.errors import KforkError
from kfork.gc import LeaderElection, ObjectChange
from kfork.gc.runtime.once import remaining_problems, wait_until_swept
from kfork.gc.server.locating import locate
from support.installation import PROXY, WORKSPACES, Installation, url_of
from support.simulation import collector_of, connections_to, notices, sample, simulate, within
from support.world import CONFIG_MAPS, LOGICAL_CLUSTERS, SECRETS

NOBODY = {"apiVersion": "v1", "kind": "ConfigMap", "name": "nobody", "uid": "none"}
FORBIDDEN = 403, {"message": "forbidden"}


def simulated(test):
    """Run an asynchronous test on the virtual clock."""
    return functools.wraps(test)(lambda **arguments: simulate(lambda: test(**arguments)))


@pytest.fixture
def kcp():
    """Two shards, with root:a on the first and root:a:b on the second."""
    kcp = Installation()
    kcp.make_workspace("root:a", "root")
    kcp.make_workspace("root:a:b", "second")
    return kcp


async def collects(kcp, path, seconds=2):
    exists = kcp.make(path, SECRETS, [NOBODY])
    await within(seconds, lambda: not exists())


def rules(collector):
    return {problem.rule for problem in collector.problems() if problem.severity == "error"}


@pytest.mark.parametrize("server", [PROXY, "root"])
@pytest.mark.parametrize("shard", ["root", "second"])
@pytest.mark.parametrize("pause", [0, 100], ids=["at once", "later"])
@simulated
async def test_workspace_that_is_made_again_is_collected_again(kcp, server, shard, pause):
    async with collector_of(kcp, server=url_of(server), clusters=("root:a:b",), resync_period=3600) as collector:
        await collects(kcp, "root:a:b")
        kcp.delete_workspace("root:a:b")
        if pause:
            await asyncio.sleep(pause)
            assert "cluster-missing" in rules(collector)
            assert collector.why_not_ready()
        new_id = kcp.make_workspace("root:a:b", shard)
        await collects(kcp, "root:a:b", 8)
        await within(1, lambda: not collector.why_not_ready())
        assert collector.problems() == []
    last = [entry for entry in collector.log if isinstance(entry, ObjectChange)][-1]
    assert (last.cluster, last.cluster_id, last.cluster_path, last.shard) == ("root:a:b", new_id, "root:a:b", shard)


@simulated
async def test_workspace_made_again_is_noticed_by_a_user_who_may_not_read_its_logical_cluster(kcp):
    kcp.script = lambda request: FORBIDDEN if request.resource == LOGICAL_CLUSTERS.name else None
    async with collector_of(kcp, server=url_of(PROXY), clusters=("root:a:b",), namespace="default") as collector:
        await collects(kcp, "root:a:b")
        kcp.delete_workspace("root:a:b")
        kcp.make_workspace("root:a:b", "root")
        await collects(kcp, "root:a:b", 15)
        await asyncio.sleep(200)
        assert len(notices(collector, "relocated")) == 1


@pytest.mark.parametrize("server", [PROXY, "root"])
@simulated
async def test_cluster_that_moves_to_another_shard_is_followed(kcp, server):
    async with collector_of(kcp, server=url_of(server), clusters=("root:a:b",), resync_period=3600):
        await collects(kcp, "root:a:b")
        kcp.move("root:a:b", "root")
        await collects(kcp, "root:a:b", 8)


@simulated
async def test_cluster_on_another_shard_is_found_by_id_and_by_path_and_never_taken_for_empty(kcp):
    connections, cluster = connections_to(kcp, url_of("root")), kcp.ids["root:a:b"]
    for name in (cluster, "root:a:b"):
        found = await locate(connections, name)
        assert found.client.server == f"{url_of('second')}/clusters/{cluster}"
        assert found.location == (name, cluster, "root:a:b", "second")
    with pytest.raises(KforkError) as missing:
        await locate(connections, "typo")
    kcp.broken["second"] = 401
    with pytest.raises(KforkError) as unknown:
        await locate(connections, cluster)
    assert (missing.value.code, unknown.value.code) == ("gc-cluster-not-found", "gc-cluster-may-be-elsewhere")


@simulated
async def test_cluster_on_another_shard_outlasts_root(kcp):
    async with collector_of(kcp, server=url_of("root"), clusters=("root:a:b",)) as collector:
        await collects(kcp, "root:a:b")
        kcp.broken["root"] = 503
        await asyncio.sleep(100)
        await collects(kcp, "root:a:b")
        assert (collector.problems(), collector.why_not_ready()) == ([], [])


@simulated
async def test_server_that_is_only_busy_does_not_make_a_cluster_missing(kcp):
    async with collector_of(kcp, server=url_of(PROXY), clusters=("root:a",), recursive=True) as collector:
        await collects(kcp, "root:a:b")
        kcp.script = lambda r: (429, {}) if (r.verb, r.resource) == ("get", LOGICAL_CLUSTERS.name) else None
        await asyncio.sleep(100)
        assert (collector.problems(), notices(collector, "workspace-left")) == ([], [])


@simulated
async def test_recursive_takes_all_below_a_workspace_and_nothing_beside_it(kcp):
    kcp.make_workspace("root:beside", "root")
    beside = kcp.make("root:beside", SECRETS, [NOBODY])
    settings = {"clusters": ("root:a", "root:a:b"), "recursive": True, "resync_period": 3600}
    async with collector_of(kcp, server=url_of(PROXY), **settings) as collector:
        for path in ("root:a:new", "root:a:b:c", "root:a:b:c:d"):
            await asyncio.sleep(2)
            kcp.make_workspace(path, "second")
            await collects(kcp, path)
        assert sample(collector, "clusters") == 5
        for path in ("root:a:b:c:d", "root:a:b:c"):
            kcp.delete_workspace(path)
        await asyncio.sleep(5)
        assert (sample(collector, "clusters"), collector.problems(), collector.why_not_ready()) == (3, [], [])
    assert beside()


@pytest.mark.parametrize("may_list", [True, False])
@simulated
async def test_recursive_sweep_reaches_the_bottom_or_fails(kcp, may_list):
    kcp.make_workspace("root:a:b:c", "root")
    deepest = kcp.make("root:a:b:c", SECRETS, [NOBODY])
    if not may_list:
        kcp.script = lambda r: FORBIDDEN if (r.cluster, r.resource) == ("root:a:b", WORKSPACES.name) else None
    settings = {"clusters": ("root:a",), "recursive": True, "only": ("secrets",)}
    async with collector_of(kcp, give_up=True, server=url_of(PROXY), **settings) as collector:
        await wait_until_swept(collector)
        errors = [found.rule for found in remaining_problems(collector) if found.severity == "error"]
    assert (deepest(), errors) == ((False, []) if may_list else (True, ["workspaces-unlisted"]))


@pytest.mark.parametrize("status", [401, 403])
@simulated
async def test_shard_that_refuses_the_credentials_is_one_problem_of_that_shard(kcp, status):
    kcp.broken["second"] = status
    async with collector_of(kcp, server=url_of("root"), all_clusters=True) as collector:
        await collects(kcp, "root:a", 5)
        [problem] = collector.problems()
        assert (problem.rule, problem.details["shard"]) == ("shard-refused", "second")
        assert "--shard-kubeconfig second=FILE" in problem.message
        assert [sample(collector, "not_ready", shard=name) for name in ("root", "second")] == [0, 1]
        kcp.broken.clear()
        await collects(kcp, "root:a:b", 40)
        assert collector.problems() == []


@simulated
async def test_collector_of_a_shard_starts_while_root_is_down(kcp):
    kcp.broken["root"] = 503
    async with collector_of(kcp, server=url_of("second"), all_clusters=True, shards=("second",)) as collector:
        await collects(kcp, "root:a:b", 5)
        await asyncio.sleep(100)
        assert (collector.problems(), collector.why_not_ready()) == ([], [])


@simulated
async def test_all_clusters_from_a_shard_that_is_not_root_says_that_it_misses_the_others(kcp):
    async with collector_of(kcp, server=url_of("second"), all_clusters=True) as collector:
        await collects(kcp, "root:a:b", 5)
        assert rules(collector) == {"shards-unlisted"}


@simulated
async def test_new_workspace_costs_a_shard_no_request_and_is_logged_by_path_id_and_shard(kcp):
    async with collector_of(kcp, server=url_of("root"), all_clusters=True, resync_period=3600) as collector:
        await asyncio.sleep(5)
        cluster = kcp.make_workspace("root:a:new", "second")
        await asyncio.sleep(60)
        assert [request for request in kcp.requests if request.cluster == cluster] == []
        await collects(kcp, "root:a:new")
        [change] = (entry for entry in collector.log if isinstance(entry, ObjectChange))
        assert (change.cluster, change.cluster_path, change.shard) == (cluster, "root:a:new", "second")
        assert [sample(collector, "changes_total", shard=name) for name in ("root", "second")] == [0, 1]
        families = collector.services.journal.metrics.registry.collect()
        unlabelled = {s.name for family in families for s in family.samples if "shard" not in s.labels}
        assert all(name.startswith(("process_", "kfork_gc_trash_")) for name in unlabelled)


def is_about_objects(request):
    return request.verb in ("list", "watch") and request.resource != "shards.core.kcp.io"


OUTAGES = {
    "every kind is forbidden": lambda kcp: setattr(kcp, "script", lambda r: FORBIDDEN if is_about_objects(r) else None),
    "the token expires": lambda kcp: kcp.broken.update(second=401),
    "the server hangs": lambda kcp: kcp.broken.update(second="hang"),
    "the server fails": lambda kcp: kcp.broken.update(second=500),
}


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize("scope", [{"clusters": ("root:a:b",)}, {"all_clusters": True}], ids=["named", "all"])
@simulated
async def test_not_ready_during_an_outage_that_open_watches_do_not_show(kcp, outage, scope):
    async with collector_of(kcp, server=url_of("root"), resync_period=3600, **scope) as collector:
        await within(5, lambda: not collector.why_not_ready())
        OUTAGES[outage](kcp)
        await within(35, collector.why_not_ready)
        for _ in range(30):
            await asyncio.sleep(10)
            assert collector.why_not_ready()
        kcp.broken.clear()
        kcp.script = lambda request: None
        await within(60, lambda: not collector.why_not_ready())
        await collects(kcp, "root:a:b", 40)


@simulated
async def test_one_forbidden_kind_leaves_it_ready_but_no_right_to_delete_does_not(kcp):
    kcp.script = lambda request: FORBIDDEN if request.resource == CONFIG_MAPS.name else None
    async with collector_of(kcp, server=url_of(PROXY), clusters=("root:a",)) as collector:
        await asyncio.sleep(100)
        assert (rules(collector), collector.why_not_ready()) == ({"kind-forbidden"}, [])
        kcp.script = lambda request: (201, {"status": {"allowed": False}}) if request.verb == "post" else None
        await within(60, collector.why_not_ready)
        assert "may-not-delete" in rules(collector)


@simulated
async def test_not_ready_with_a_dead_shard_under_leader_election(kcp):
    leases = {"get": (404, {}), "post": (201, {})}
    kcp.script = lambda request: leases[request.verb] if request.resource.startswith("leases") else None
    election = LeaderElection(namespace="default")
    async with collector_of(kcp, server=url_of("root"), election=election, all_clusters=True) as collector:
        await within(5, lambda: not collector.why_not_ready())
        kcp.broken["second"] = 503
        await asyncio.sleep(100)
        assert notices(collector, "lease-lost")
        assert collector.why_not_ready()
