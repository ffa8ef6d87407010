"""Leader election on a Lease, by client-go's rules: expiry is judged by the observer's own clock."""

import asyncio
import math
import random
import secrets
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ..core.errors import KforkError
from ..core.findings import Finding
from ..kube.client import Client
from ..kube.errors import ApiError
from ..kube.paths import resource_path
from .journal import Journal, finding
from .settings import Election

_RELEASE_SECONDS = 2


def new_identity() -> str:
    return f"{socket.gethostname()}_{secrets.token_hex(4)}"


class Candidate:
    def __init__(self, name: str, home: Client, election: Election, identity: str, journal: Journal) -> None:
        self._name, self._election, self._identity, self._journal = name, election, identity, journal
        # A backlog of deletions must not cost the lease.
        self._client = replace(home, throttle=None)
        self._leases = resource_path("coordination.k8s.io/v1", "leases", election.namespace)
        self._path = resource_path("coordination.k8s.io/v1", "leases", election.namespace, election.name)
        self._subject = f"leases/{election.namespace}/{election.name}"
        self._loop = asyncio.get_running_loop()
        self._pause = election.duration * 2 / 15
        # A leader that can't renew stops this soon, well before another may take over.
        self._renew_within = election.duration * 2 / 3
        self._seen: tuple[object, float] = None, 0
        self.has_looked = False
        self.problem: Finding | None = None

    async def run(self, lead: Callable[[], Coroutine[Any, Any, None]], load: Callable[[], int]) -> None:
        """Runs `lead` during each term. With more `load` it is slower to take a free lease, which spreads shards."""
        while True:
            began = self._loop.time()
            if not await self._try_to_hold(began + self._renew_within):
                await asyncio.sleep(self._pause * (min(load(), 5) + random.uniform(0.8, 1.2)))
                continue
            self._journal.note("leading", self._name, self._subject, f"{self._identity} holds the lease.")
            try:
                async with asyncio.TaskGroup() as group:
                    term = group.create_task(lead())
                    await self._renew_until_lost(began)
                    term.cancel()
            except BaseException:
                await self._release()
                raise
            self._journal.note("lease-lost", self._name, self._subject, "Collection stops here until it is won again.")

    async def _renew_until_lost(self, renewed: float) -> None:
        while (deadline := renewed + self._renew_within) > self._loop.time() + self._pause:
            await asyncio.sleep(self._pause)
            began = self._loop.time()
            held = await self._try_to_hold(deadline)
            if held is False:
                return
            renewed = began if held else renewed

    async def _try_to_hold(self, deadline: float) -> bool | None:
        """None if it can't be told."""
        try:
            async with asyncio.timeout_at(deadline):
                held = await self._take_or_renew()
        except (KforkError, TimeoutError) as error:
            if isinstance(error, ApiError) and error.status == 409:
                return None
            cause = error.cause if isinstance(error, KforkError) else "no answer in time"
            found = finding("lease-failed", "error", self._name, self._subject, cause)
            self.problem = self._journal.report(found, self.problem)
            return None
        self.has_looked, self.problem = True, None
        return held

    async def _take_or_renew(self) -> bool:
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        mine = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": math.ceil(self._election.duration),
            "renewTime": now,
        }
        answer = await self._client.send("GET", self._path)
        if answer.status == 404:
            fresh = {"metadata": {"name": self._election.name}, "spec": mine | {"acquireTime": now}}
            (await self._client.send("POST", self._leases, body=fresh)).check()
            return True
        lease = answer.decode(dict[str, Any])
        spec: dict[str, Any] = lease.get("spec") or {}
        if spec != self._seen[0]:
            self._seen = spec, self._loop.time()
        if (holder := spec.get("holderIdentity")) != self._identity:
            if holder and self._loop.time() < self._seen[1] + spec.get("leaseDurationSeconds", 0):
                return False
            mine |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", 0) + 1}
        (await self._client.send("PUT", self._path, body=lease | {"spec": spec | mine})).check()
        return True

    async def _release(self) -> None:
        """So that another need not wait for it to expire."""
        with suppress(KforkError, TimeoutError):
            async with asyncio.timeout(_RELEASE_SECONDS):
                lease = await self._client.get(self._path, dict[str, Any])
                if lease.get("spec", {}).get("holderIdentity") == self._identity:
                    await self._client.send(
                        "PUT", self._path, body=lease | {"spec": lease["spec"] | {"holderIdentity": ""}}
                    )
