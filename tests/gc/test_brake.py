"""--max-deletions and `gc resume`."""

import asyncio

import pytest

from kfork.gc.model.brake import Brake, BrakeState
from support.collector import collecting
from support.command import kfork
from support.objects import SECRET, eventually, nobody, ref
from support.simulation import collector_of, notices, sample, simulate
from support.world import SECRETS, World

pytestmark = pytest.mark.xdist_group("gc")
NOBODY = nobody()


def armed(limit):
    brake = Brake(limit)
    brake.release(0, lift=False)
    return brake


def test_brake_lets_a_steady_rate_through_and_holds_for_good_after_one_too_many():
    brake = armed(3)
    assert all(brake.admit(("", str(second)), second) for second in range(0, 600, 21))
    assert [brake.admit(("", name), 1000) for name in "abcd"] == [True, True, True, False]
    assert not brake.admit(("", "e"), 10_000)
    assert list(brake.waiting) == [("", "d"), ("", "e")]


def test_lifted_brake_is_armed_again_once_the_burst_is_over():
    brake = armed(3)
    brake.release(0, lift=True)
    assert all(brake.admit(("", ""), second) for second in range(300))
    assert [brake.admit(("", ""), 400) for _ in range(4)] == [True, True, True, False]
    assert brake.state is BrakeState.HOLDING


def test_lifted_brake_does_not_let_a_second_burst_through():
    brake = armed(3)
    brake.release(0, lift=True)
    assert brake.admit(("", ""), 1)
    assert [brake.admit(("", ""), 11) for _ in range(4)] == [True, True, True, False]


def test_each_cluster_of_a_shard_has_its_own_brake_which_holds_even_without_its_lease():
    async def main():
        world = World()
        for cluster in "ab":
            world.add_cluster(cluster)
        garbage = {"a": 30, "b": 10}
        things = {cluster: [world.make(cluster, SECRETS, [NOBODY]) for _ in range(n)] for cluster, n in garbage.items()}
        async with collector_of(world, all_clusters=True, max_deletions=10) as collector:
            await asyncio.sleep(600)
            assert {cluster: sum(map(world.has, each)) for cluster, each in things.items()} == {"a": 20, "b": 0}
            assert (sample(collector, "held_deletions"), collector.why_not_ready()) == (20, [])
        held = notices(collector, "deletions-held")
        assert ({notice.cluster for notice in held}, len(held)) == ({"a"}, 10)

    simulate(main)


def test_deletion_that_is_refused_again_and_again_does_not_put_the_brake_on():
    class Refusing(World):
        async def respond(self, request, query, body):
            return (403, {}) if request.verb == "delete" else await super().respond(request, query, body)

    async def main():
        world = Refusing()
        world.add_cluster("a")
        world.make("a", SECRETS, [NOBODY])
        async with collector_of(world, clusters=("a",), max_deletions=2) as collector:
            await asyncio.sleep(100)
            return [problem.rule for problem in collector.problems()]

    assert simulate(main) == ["write-failed"]


def test_nothing_is_deleted_while_it_is_unknown_whether_the_brake_was_left_on():
    class WithoutLeases(World):
        async def respond(self, request, query, body):
            return (500, {}) if "leases" in request.resource else await super().respond(request, query, body)

    async def main():
        world = WithoutLeases()
        world.add_cluster("a")
        garbage = world.make("a", SECRETS, [NOBODY])
        async with collector_of(world, clusters=("a",), max_deletions=2) as collector:
            await asyncio.sleep(100)
            return world.has(garbage), [problem.rule for problem in collector.problems()]

    assert simulate(main) == (True, ["brake-unreadable"])


@pytest.fixture
def run(gc_plane, kube, tmp_path):
    flags = "-n", kube.namespace, "--format=json", f"--kubeconfig={gc_plane.kubeconfig}"
    return lambda *args: kfork(tmp_path, "gc", *args, *flags)


def test_hold_outlasts_a_kill_and_ends_when_a_person_resumes(gc_plane, kube, run):
    owner = kube.make()
    garbage = [kube.make(ref(owner, block=True), kind=SECRET) for _ in range(12)]
    kube.delete(owner, "Foreground")
    flags = "--max-deletions=5", "-n", kube.namespace
    with collecting(gc_plane.kubeconfig, *flags) as collector:
        assert f"kfork gc resume --namespace {kube.namespace}" in collector.wait_for("deletions-held")["message"]
        eventually(lambda: len(collector.changes("deleted")) == 5)
        collector.kill()
    with collecting(gc_plane.kubeconfig, *flags) as collector:
        collector.wait_for("deletions-held")
        assert run("resume", "--dry-run").json["heldSince"]
        eventually(lambda: collector.metric("held_deletions") == 7)
        assert (collector.changes(), bool(kube.get(owner))) == ([], True)
        assert run("resume").code == 0
        kube.wait_gone(owner, *garbage)
    assert run("resume").json["heldSince"] is None


def test_sweep_names_what_is_held_and_its_dry_run_leaves_no_hold(kube, run):
    garbage = [kube.make(nobody()) for _ in range(5)]

    def sweep(*flags):
        ran = run("once", "--max-deletions=2", *flags)
        return ran.code, len(ran.json["changes"]), sum(row["rule"] == "deletion-held" for row in ran.json["findings"])

    assert [sweep("--dry-run"), sweep(), sweep()] == [(1, 2, 3), (1, 2, 3), (1, 0, 3)]
    run("resume")
    assert sweep() == (0, 3, 0)
    assert not any(map(kube.get, garbage))


def test_resume_that_had_nothing_left_to_let_go_is_not_kept_for_another_burst(kube, run):
    def burst():
        garbage = [kube.make(nobody()) for _ in range(4)]
        assert len(run("once", "--max-deletions=2").json["changes"]) == 2
        for item in filter(kube.get, garbage):
            kube.patch(item, ownerReferences=None)

    burst()
    assert run("resume").json["heldSince"]
    burst()


@pytest.mark.parametrize(("version", "rule"), [("1", "deletions-held"), ("2", "brake-unreadable")])
def test_stored_lease_keeps_holding(kube, run, version, rule):
    annotations = {"kfork/version": version, "kfork/state": "held", "kfork/held-since": "2026-12-31T20:00:00Z"}
    lease = {"metadata": {"name": "kfork-gc-brake", "annotations": annotations}}
    kube.call("POST", kube.collection(("coordination.k8s.io/v1", "Lease"), kube.namespace), lease)
    garbage = kube.make(nobody())
    ran = run("once", "--max-deletions=100")
    assert (ran.code, [row["rule"] for row in ran.json["findings"] if row["severity"] == "error"]) == (1, [rule])
    kube.delete(garbage)
