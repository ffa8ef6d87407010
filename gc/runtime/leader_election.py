"""Leader election on a Lease, by client-go's rules. Expiry is judged by the observer's own clock."""

import asyncio
import math
import random
import secrets
import socket
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from enum import Enum, auto
from http import HTTPStatus
from typing import Any

from ...core.errors import KforkError
from ...core.findings import Finding
from ...core.notes import Note
from ...kube.client import Client
from ...kube.paths import resource_path
from ..journal import Journal, make_finding
from ..model.location import Location
from ..server.api import status_of
from ..settings import LeaderElection
from . import messages

_RELEASE_TIMEOUT_SECONDS = 2
# Each Lease that a process holds adds one retry period to its wait for another, up to this many.
_MAX_EXTRA_RETRY_PERIODS = 5


class _LeaseOutcome(Enum):
    """The result of one try to take or renew a Lease."""

    HELD = auto()
    # Another process holds it, so a leader must stop at once.
    HELD_BY_OTHER = auto()
    # A request failed or met a conflict. A leader goes on until its deadline for renewing.
    UNKNOWN = auto()


def new_identity() -> str:
    """Return a name for this process as the holder of a Lease, which no other process has."""
    return f"{socket.gethostname()}_{secrets.token_hex(4)}"


class LeaseCandidate:
    """Competes for the Lease of one shard or cluster, and runs a task for as long as it holds it."""

    def __init__(
        self, where: Location, client: Client, election: LeaderElection, identity: str, journal: Journal
    ) -> None:
        self._where = where
        # Without the throttle, because a backlog of deletions must not cost the Lease.
        self._client = replace(client, throttle=None)
        self._election = election
        self._identity = identity
        self._journal = journal
        self._collection_path = resource_path("coordination.k8s.io/v1", "leases", election.namespace)
        self._path = resource_path("coordination.k8s.io/v1", "leases", election.namespace, election.name)
        self._subject = f"leases/{election.namespace}/{election.name}"
        self._loop = asyncio.get_running_loop()
        # Of 15 s, these are 2 s and 10 s. So a leader that can't renew stops well before another takes over.
        self._retry_period = election.duration * 2 / 15
        self._renew_timeout = election.duration * 2 / 3
        # The Lease's spec as it was last read, and when that version was first seen.
        self._observed_spec: dict[str, Any] | None = None
        self._observed_at = 0.0
        # Whether it has ever learned who holds the Lease.
        self.has_read_lease = False
        # Why the Lease cannot be read or written at present.
        self.problem: Finding | None = None

    async def run(self, lead: Callable[[], Coroutine[Any, Any, None]], count_leases: Callable[[], int]) -> None:
        """Run `lead` during each term as leader, until cancelled.

        `count_leases` says how many Leases the process holds. With more it tries less often, which spreads the shards.
        """
        while True:
            start = self._loop.time()
            if await self._try_to_hold(start + self._renew_timeout) is _LeaseOutcome.HELD:
                await self._serve_term(lead, start)
            else:
                periods = min(count_leases(), _MAX_EXTRA_RETRY_PERIODS) + random.uniform(0.8, 1.2)
                await asyncio.sleep(self._retry_period * periods)

    async def _serve_term(self, lead: Callable[[], Coroutine[Any, Any, None]], acquired_at: float) -> None:
        """Run `lead` until the Lease is lost. If anything else ends the term, release the Lease."""
        self._journal.log_note("leading", self._where, self._subject, messages.LEADING(identity=self._identity))
        try:
            async with asyncio.TaskGroup() as group:
                term = group.create_task(lead())
                await self._renew_until_lost(acquired_at)
                term.cancel()
        except BaseException:
            await self._release()
            raise
        self._journal.log_note("lease-lost", self._where, self._subject, messages.LEASE_LOST())

    async def _renew_until_lost(self, renewed_at: float) -> None:
        """Renew the Lease each retry period, until another holds it or no time is left for one more try."""
        while self._loop.time() + self._retry_period < renewed_at + self._renew_timeout:
            await asyncio.sleep(self._retry_period)
            start = self._loop.time()
            outcome = await self._try_to_hold(renewed_at + self._renew_timeout)
            if outcome is _LeaseOutcome.HELD_BY_OTHER:
                return
            if outcome is _LeaseOutcome.HELD:
                renewed_at = start

    async def _try_to_hold(self, deadline: float) -> _LeaseOutcome:
        """Try once to take or renew the Lease before a deadline. Report any failure but a lost race."""
        try:
            async with asyncio.timeout_at(deadline):
                outcome = await self._take_or_renew()
        except TimeoutError:
            self._report(messages.LEASE_TIMED_OUT())
            return _LeaseOutcome.UNKNOWN
        except KforkError as error:
            if status_of(error) != HTTPStatus.CONFLICT:
                self._report(messages.LEASE_FAILED(cause=error.cause))
            return _LeaseOutcome.UNKNOWN
        self.has_read_lease = True
        self.problem = None
        return outcome

    def _report(self, note: Note) -> None:
        problem = make_finding("lease-failed", "error", self._where, self._subject, note)
        self._journal.log_problem(problem, self.problem)
        self.problem = problem

    async def _take_or_renew(self) -> _LeaseOutcome:
        """Write this process into the Lease, unless another holds it and has renewed it in time."""
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        claim = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": math.ceil(self._election.duration),
            "renewTime": now,
        }
        response = await self._client.send("GET", self._path)
        if response.status == HTTPStatus.NOT_FOUND:
            new_lease = {"metadata": {"name": self._election.name}, "spec": claim | {"acquireTime": now}}
            response = await self._client.send("POST", self._collection_path, body=new_lease)
            response.check()
            return _LeaseOutcome.HELD
        lease = response.decode(dict[str, Any])
        spec: dict[str, Any] = lease.get("spec") or {}
        if spec != self._observed_spec:
            self._observed_spec = spec
            self._observed_at = self._loop.time()
        holder = spec.get("holderIdentity")
        if holder != self._identity:
            if holder and self._loop.time() < self._observed_at + spec.get("leaseDurationSeconds", 0):
                return _LeaseOutcome.HELD_BY_OTHER
            claim |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", 0) + 1}
        response = await self._client.send("PUT", self._path, body=lease | {"spec": spec | claim})
        response.check()
        return _LeaseOutcome.HELD

    async def _release(self) -> None:
        """Give up the Lease if that can be done quickly, so that another process need not wait for it to expire."""
        with suppress(KforkError, TimeoutError):
            async with asyncio.timeout(_RELEASE_TIMEOUT_SECONDS):
                lease = await self._client.get(self._path, dict[str, Any])
                if lease.get("spec", {}).get("holderIdentity") == self._identity:
                    released = lease | {"spec": lease["spec"] | {"holderIdentity": ""}}
                    await self._client.send("PUT", self._path, body=released)
