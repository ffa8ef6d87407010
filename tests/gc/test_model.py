"""Seeded runs that interleave users, resyncs, late events, 410s and faults, against invariants."""

import asyncio
import random
from contextlib import AsyncExitStack, nullcontext

import aiohttp
import pytest

from kfork.gc.reconcile.lock import ReadWriteLock
from support.simulation import collector_of, now, simulate
from support.world import CONFIG_MAPS, ROLES, SECRETS, Kind, World

HOLD, FOREGROUND = "example.com/hold", "foregroundDeletion"
# The same plural is another kind, in another scope, in each tenant.
CUSTOM = {
    "a": [Kind("x.test", "Widget", "things"), Kind("y.test", "Gear", "gears")],
    "b": [Kind("x.test", "Gadget", "things", namespaced=False), Kind("z.test", "Bolt", "bolts")],
}
# A fault may delay events for as long as the longest back-off, and a hanging request.
RECOVERY_SECONDS = 80


class Model(World):
    """A world with random users and faults, which checks each of the collector's writes against the invariants."""

    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self.violations = []
        # Whether requests fail and events are late at random.
        self.stormy = False
        # By resource or group, what requests for it meet.
        self.broken = {}
        # From then on, no event is late.
        self.calm_from = 1.0
        # Dependents that were orphaned, and those that a foreground deletion must wait for.
        self.protected, self.awaited = set(), {}
        self.in_foreground = set()
        self.orphaning = {cluster: set() for cluster in CUSTOM}
        self.seen = {"delete": 0, "orphaned": 0, "ordered": 0}
        self.wildcard_kinds = {} if seed % 4 == 3 else None
        for cluster in CUSTOM:
            self.add_cluster(cluster)

    def owner_of(self, thing, reference):
        matches = (other for other in self.all(thing.cluster) if other.uid == reference["uid"])
        matching = (other for other in matches if other.namespace in ("", thing.namespace))
        return next((other for other in matching if other.kind.kind == reference["kind"]), None)

    def kind_of(self, thing, reference):
        return next((kind for kind in self.kinds[thing.cluster].values() if kind.kind == reference["kind"]), None)

    def is_invalid(self, thing, reference):
        kind = self.kind_of(thing, reference)
        return bool(kind and kind.namespaced and not thing.namespace)

    def is_dead(self, thing, reference):
        owner = self.owner_of(thing, reference)
        return not self.is_invalid(thing, reference) and (owner is None or owner in self.in_foreground)

    def dependents(self, owner):
        return [
            t
            for t in self.all(owner.cluster)
            if any(self.owner_of(t, r) is owner for r in t.owners if r["uid"] == owner.uid)
        ]

    def blocks(self, thing, owner):
        return self.has(thing) and any(r["uid"] == owner.uid and r["blockOwnerDeletion"] for r in thing.owners)

    def delete(self, thing, policy="Background"):
        if policy == "Foreground":
            self.in_foreground.add(thing)
            self.awaited[thing] = now(), self.dependents(thing)
        if policy == "Orphan":
            self.orphaning[thing.cluster].add(thing.uid)
        for dependent in self.dependents(thing) if policy == "Orphan" else ():
            others = [reference for reference in dependent.owners if reference["uid"] != thing.uid]
            if all(self.kind_of(dependent, other) and not self.owner_of(dependent, other) for other in others):
                self.protected.add(dependent)
                self.seen["orphaned"] += 1
        super().delete(thing, policy)

    def written(self, thing, verb, body):
        """Check a write against the invariants, and apply it. Only the collector writes through here."""
        if verb == "delete":
            self.seen["delete"] += 1
            self.expect(
                thing.owners and all(self.is_dead(thing, r) for r in thing.owners), "deleted though owned", thing
            )
            self.expect(thing not in self.protected, "deleted though orphaned", thing)
            self.expect(not thing.terminating, "deleted twice", thing)
        elif "ownerReferences" in body["metadata"]:
            left = {reference["uid"] for reference in body["metadata"]["ownerReferences"] or ()}
            cut = [reference for reference in thing.owners if reference["uid"] not in left]
            # An orphan deletion goes by UID alone, which can only keep more.
            leaving = [reference for reference in cut if reference["uid"] in self.orphaning[thing.cluster]]
            self.expect(all(r in leaving or self.is_dead(thing, r) for r in cut), "lost a living owner", thing)
            self.expect(left or leaving, "garbage was set free", thing)
        elif FOREGROUND in thing.finalizers:
            since, dependents = self.awaited[thing]
            if dependents and since > self.calm_from:
                self.seen["ordered"] += 1
                self.expect(not any(self.blocks(d, thing) for d in dependents), "went before its dependents", thing)
        super().written(thing, verb, body)

    def expect(self, condition, what, thing):
        if not condition:
            self.violations.append((what, round(now(), 2), repr(thing)))

    async def respond(self, request, query, body):
        chance = self.random.random() if self.stormy else 1
        await asyncio.sleep(self.random.uniform(0, 0.02))
        if chance < 0.04:
            raise aiohttp.ServerDisconnectedError
        if chance < 0.08:
            return self.random.choice([404, 500, 503]), {"message": "a proxy's"}
        if fault := self.broken.get(request.resource):
            await asyncio.sleep(100 if fault == "hang" else 0)
            return 500 if fault == "hang" else fault, {"message": "broken"}
        status, answer = await super().respond(request, query, body)
        if request.verb == "discover" and chance < 0.3 and "items" in answer:
            shown = [g for g in answer["items"] if not g["metadata"]["name"].endswith(".test") or chance < 0.2]
            answer["items"] = [self.garbled(group) for group in shown if chance > 0.12]
        if request.verb == "list":
            await asyncio.sleep(self.random.uniform(0, 1.5 if request.resource.endswith(".test") else 0.1))
        if chance > 0.95 and self.stormy and isinstance(answer, dict):
            # It took effect, but the answer is lost.
            raise aiohttp.ServerDisconnectedError
        return status, answer

    def garbled(self, group):
        stale = [version | {"freshness": "Stale"} for version in group["versions"]]
        return group | {"versions": stale} if self.random.random() < 0.3 else group

    async def lag(self, request):
        if self.stormy and self.random.random() < 0.5:
            await asyncio.sleep(self.random.uniform(0, 6))

    def disturb(self):
        self.calm_from = max(self.calm_from, now() + RECOVERY_SECONDS)

    def pick(self, cluster):
        ordinary = (CONFIG_MAPS.name, SECRETS.name, ROLES.name)
        things = [t for t in self.all(cluster) if t.kind.name in ordinary or t.kind.group.endswith(".test")]
        return self.random.choice(things) if things else self.make(cluster, CONFIG_MAPS)

    def references(self, cluster, namespace):
        """Return random references to owners that are not terminating. Upstream promises a later dependent nothing."""
        owners = {
            owner.uid: owner for _ in range(self.random.choice([0, 1, 1, 1, 2, 3])) if (owner := self.pick(cluster))
        }
        matching = [owner for owner in owners.values() if not owner.terminating and owner.namespace in ("", namespace)]
        return [owner.ref(block=self.random.random() < 0.6) for owner in matching]

    async def use(self):
        """Do one random thing that a user might: create, delete or edit an object, or change an API."""
        rng = self.random
        cluster, roll = rng.choice(list(CUSTOM)), rng.random()
        thing, custom = self.pick(cluster), rng.choice(CUSTOM[cluster])
        served = self.kinds[cluster].get(custom.name)
        if roll < 0.5:
            kind = rng.choice([CONFIG_MAPS, SECRETS, ROLES, served or SECRETS])
            namespace = rng.choice(["one", "one", "two"]) if kind.namespaced else ""
            finalizers = rng.choices([[], [HOLD], ["orphan"]], [8, 1, 1])[0]
            self.make(cluster, kind, self.references(cluster, namespace), namespace=namespace, finalizers=finalizers)
        elif roll < 0.54 and not thing.terminating:
            # Right UID, wrong coordinates.
            self.make(
                cluster,
                rng.choice([SECRETS, ROLES]),
                [thing.ref() | {"apiVersion": "v1", "kind": "ConfigMap"}],
                namespace="three",
            )
        elif roll < 0.72 and not thing.terminating:
            self.delete(
                thing, "Orphan" if "orphan" in thing.finalizers else rng.choice(["Background", "Foreground", "Orphan"])
            )
            if not self.has(thing) and roll < 0.6:
                self.make(cluster, self.kinds[cluster][thing.kind.name], name=thing.name, namespace=thing.namespace)
        elif roll < 0.82:
            self.protected.discard(thing)
            self.update(thing, ownerReferences=self.references(cluster, thing.namespace))
        elif roll < 0.88:
            self.update(thing, finalizers=[name for name in thing.finalizers if name != HOLD])
        elif roll > 0.92:
            await self.change_api(cluster, custom, served)

    async def change_api(self, cluster, custom, served):
        if not served:
            self.define(cluster, custom)
            owner = self.make(cluster, ROLES)
            await asyncio.sleep(self.random.uniform(0, 0.5))
            self.make(cluster, custom, [owner.ref(block=True)])
            self.delete(owner, self.random.choice(["Foreground", "Foreground", "Orphan"]))
            return await asyncio.sleep(4)
        # Its watch breaks, so its events may be late for a moment.
        self.calm_from = max(self.calm_from, now() + 4)
        if self.random.random() < 0.3:
            self.define(cluster, custom._replace(version="v2" if served.version == "v1" else "v1"))
        else:
            self.protected -= {t for t in self.all(cluster) if any(r["kind"] == custom.kind for r in t.owners)}
            self.undefine(cluster, custom.name)
        return await asyncio.sleep(0 if self.stormy else 4)

    def break_something(self):
        resource, roll = self.random.choice(sorted(self.things)), self.random.random()
        if roll < 0.3:
            self.compact()
        elif roll < 0.5:
            self.broken[resource] = self.random.choice([403, 500, "hang"])
        elif roll < 0.8:
            self.broken.clear()
        self.disconnect(resource)

    def leftovers(self):
        things = [thing for cluster in CUSTOM for thing in self.all(cluster)]
        return [t for t in things if t.terminating or any(self.is_dead(t, reference) for reference in t.owners)]


async def run_model(seed):
    model = Model(seed)
    settings = {"all_clusters": True} if seed % 2 else {"clusters": tuple(CUSTOM)}
    async with AsyncExitStack() as running:
        await running.enter_async_context(collector_of(model, **settings))
        await asyncio.sleep(2)
        for stormy in (False, True, False, True):
            for _ in range(90):
                model.stormy = stormy
                if stormy:
                    model.disturb()
                await model.use()
                if stormy and model.random.random() < 0.15:
                    model.break_something()
                if stormy and model.random.random() < 0.02:
                    model.stormy = False
                    model.broken.pop("namespaces", None)
                    await running.aclose()
                    await model.use()
                    await running.enter_async_context(collector_of(model, **settings))
                    # A collector that can reach nothing at its start exits.
                    await asyncio.sleep(0.5)
                    model.stormy = True
                await asyncio.sleep(model.random.choice([0, 0, 0.01, 0.3, 2]))
            model.stormy = False
            model.broken.clear()
            await asyncio.sleep(RECOVERY_SECONDS)
        for cluster, kinds in CUSTOM.items():
            for kind in kinds:
                if kind.name not in model.kinds[cluster]:
                    model.define(cluster, kind)
            for thing in model.all(cluster):
                model.update(thing, finalizers=[name for name in thing.finalizers if name != HOLD])
        await asyncio.sleep(RECOVERY_SECONDS)
    return model


@pytest.mark.parametrize("seed", range(24))
def test_nothing_owned_is_deleted_and_all_garbage_goes(seed):
    model = simulate(lambda: run_model(seed))
    assert model.violations == []
    assert model.leftovers() == []
    assert all(model.seen.values()), model.seen


@pytest.mark.parametrize("seeds", [range(0, 24, 2), range(1, 24, 2)], ids=["named clusters", "all clusters"])
def test_the_model_fails_without_the_lock(seeds, monkeypatch):
    monkeypatch.setattr(ReadWriteLock, "write", lambda _: nullcontext())
    found = (what for seed in seeds for what, *_ in simulate(lambda seed=seed: run_model(seed)).violations)
    assert "went before its dependents" in found
