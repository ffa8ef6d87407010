"""The search for cycles of foreground deletions: the same answers as the plain rule, for less work."""

import asyncio
from random import Random

import pytest

from kfork.gc.model import rules
from kfork.gc.model.cycles import CycleFinder
from kfork.gc.model.graph import OwnerGraph
from kfork.gc.model.objects import FOREGROUND_FINALIZER, ObjectNode, OwnerState, ResourceCollection
from kfork.kube.metadata import OwnerReference
from support.simulation import collector_of, simulate
from support.world import CONFIG_MAPS, World


@pytest.mark.parametrize("seed", range(20))
def test_finder_agrees_with_the_plain_rule_after_each_change(seed):
    random, graph, names = Random(seed), OwnerGraph(), "abcdefgh"
    finder, collection = CycleFinder(graph), ResourceCollection("configmaps", "", {"ConfigMap"})
    cycles = 0
    for version in range(200):
        name = random.choice(names)
        if random.random() < 0.1:
            graph.remove(("configmaps", name))
            finder.on_remove(("configmaps", name))
        else:
            uids = random.sample(names, random.choice((1, 1, 2)))
            owners = tuple(OwnerReference("v1", "ConfigMap", uid, uid, None, random.random() < 0.8) for uid in uids)
            node = ObjectNode(
                collection, name, "n", name, str(version), owners, (FOREGROUND_FINALIZER,), random.random() < 0.8
            )
            graph.put(node)
            finder.on_put(node)
        for node in graph:
            if node.state is OwnerState.WAITING and random.random() < 0.5:
                expected = rules.break_cycle(node, graph)
                cycles += bool(expected)
                assert finder.break_cycle(node) == expected
    assert cycles


@pytest.mark.parametrize("all_waiting", [False, True], ids=["from the top", "after a restart"])
def test_work_for_a_foreground_chain_is_in_proportion_to_its_length(monkeypatch, all_waiting):
    checks, blocks = [], rules.blocks
    monkeypatch.setattr(rules, "blocks", lambda *nodes: checks.append(None) or blocks(*nodes))

    async def work(length):
        world = World()
        world.add_cluster("a")
        chain = [world.make("a", CONFIG_MAPS)]
        for _ in range(length):
            chain.append(world.make("a", CONFIG_MAPS, [chain[-1].ref(block=True)]))
        for thing in chain if all_waiting else chain[:1]:
            world.delete(thing, "Foreground")
        checks.clear()
        async with collector_of(world, clusters=("a",)):
            await asyncio.sleep(20)
        assert not any(map(world.has, chain))
        return len(checks)

    assert simulate(lambda: work(200)) < 4.5 * simulate(lambda: work(50))
