"""A work queue that takes tenants in turn, and owns concurrency, retry and back-off."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

FIRST_RETRY_SECONDS = 0.1
LONGEST_RETRY_SECONDS = 30
# A job that takes longer stops counting as a worker, so that a hanging tenant or kind can't use them all up.
_SLOW_SECONDS = 0.5
_MAX_JOBS_A_WORKER = 16
_TRIES = 5
_HUNG_SECONDS = 5


class Job(Hashable, Protocol):
    @property
    def lane(self) -> str:
        """Jobs that would hang together share a lane. A tenant's lanes take turns too."""
        ...

    @property
    def weight(self) -> int:
        """How many requests it makes at once."""
        ...


T = TypeVar("T", bound=Hashable)
J = TypeVar("J", bound=Job)


def backoff(failures: int, longest: float = LONGEST_RETRY_SECONDS) -> float:
    return min(FIRST_RETRY_SECONDS * 2 ** min(failures - 1, 20), longest)


@dataclass
class _Jobs(Generic[J]):
    """One tenant's. A job is ready, running or delayed, and never two of them."""

    ready: OrderedDict[str, OrderedDict[J, None]] = field(default_factory=OrderedDict[str, OrderedDict[J, None]])
    # With the delay after which to run it again, if it was added meanwhile.
    running: dict[J, float | None] = field(default_factory=dict[J, float | None])
    busy_lanes: Counter[str] = field(default_factory=Counter[str])
    delayed: dict[J, asyncio.TimerHandle] = field(default_factory=dict[J, asyncio.TimerHandle])
    failures: dict[J, int] = field(default_factory=dict[J, int])


class FairQueue(Generic[T, J]):
    """`work` returns whether the job is done. If not, it is run again later. A job never runs twice at once."""

    def __init__(self, work: Callable[[T, J], Awaitable[bool]], workers: int, *, give_up: bool = False) -> None:
        """With `give_up`, a job is dropped after a few failures, or after one that took long."""
        self._give_up = give_up
        self._work = work
        self._workers = workers
        self._loop = asyncio.get_running_loop()
        self._tenants: dict[T, _Jobs[J]] = {}
        self._turns: OrderedDict[T, None] = OrderedDict()
        self._tasks: set[asyncio.Task[None]] = set()
        # The tasks that count as workers, oldest first, with their start.
        self._young: dict[asyncio.Task[None], float] = {}
        self._wake = asyncio.Event()
        self._open = True
        self._crashes: list[BaseException] = []

    def add(self, tenant: T, job: J, delay: float = 0) -> None:
        """Has the job start after `delay` at the latest. Adds of a job that has not started yet coalesce."""
        if (jobs := self._tenants.get(tenant)) is None:
            jobs = self._tenants[tenant] = _Jobs()
        if job in jobs.running:
            again = jobs.running[job]
            jobs.running[job] = delay if again is None else min(delay, again)
            return
        if timer := jobs.delayed.get(job):
            if delay and timer.when() <= self._loop.time() + delay:
                return
            jobs.delayed.pop(job).cancel()
        if not delay:
            jobs.ready.setdefault(job.lane, OrderedDict())[job] = None
            self._turns[tenant] = None
            self._wake.set()
        elif job not in jobs.ready.get(job.lane, ()):
            jobs.delayed[job] = self._loop.call_later(delay, self.add, tenant, job)

    def is_due(self, tenant: T, job: J) -> bool:
        """Whether it is running, or only waits for a worker."""
        jobs = self._tenants.get(tenant)
        return jobs is not None and (job in jobs.running or job in jobs.ready.get(job.lane, ()))

    def hurry(self, tenant: T) -> None:
        """Retries the tenant's failed jobs now, because what they failed on may have changed."""
        if jobs := self._tenants.get(tenant):
            for job in [job for job in jobs.delayed if job in jobs.failures]:
                self.add(tenant, job)

    def forget(self, tenant: T) -> None:
        """Drops its jobs. Those that are running finish, so that no write goes unlogged."""
        self._turns.pop(tenant, None)
        if jobs := self._tenants.pop(tenant, None):
            for timer in jobs.delayed.values():
                timer.cancel()

    @property
    def depth(self) -> int:
        return sum(len(lane) for jobs in self._tenants.values() for lane in jobs.ready.values())

    @property
    def retrying(self) -> int:
        return sum(len(jobs.failures) for jobs in self._tenants.values())

    def is_idle(self, is_routine: Callable[[J], bool]) -> bool:
        """Whether all that is left are routine jobs, which have not failed and are not due yet."""
        return not self._tasks and not any(
            jobs.ready or jobs.failures or not all(map(is_routine, jobs.delayed)) for jobs in self._tenants.values()
        )

    async def run(self) -> None:
        """Runs jobs until cancelled. An exception from one is a bug, and ends this."""
        while not self._crashes:
            self._wake.clear()
            self._dispatch()
            timer = self._loop.call_later(_SLOW_SECONDS / 4, self._wake.set) if self._turns else None
            await self._wake.wait()
            if timer:
                timer.cancel()
        raise self._crashes[0]

    async def close(self, grace: float) -> None:
        """Starts no more jobs, and gives the running ones some time to finish."""
        self._open = False
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=grace)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for tenant in list(self._tenants):
            self.forget(tenant)

    def _dispatch(self) -> None:
        now = self._loop.time()
        for task in [task for task, start in self._young.items() if start < now - _SLOW_SECONDS]:
            del self._young[task]
        most = self._workers * _MAX_JOBS_A_WORKER
        while self._open and self._turns and len(self._young) < self._workers and len(self._tasks) < most:
            tenant, _ = self._turns.popitem(last=False)
            jobs = self._tenants[tenant]
            # A tenant with many jobs hanging gets workers only for its lanes that have none.
            width = self._workers if len(jobs.running) < 2 * self._workers else 1
            lane = next((lane for lane in jobs.ready if jobs.busy_lanes[lane] < width), None)
            if lane is None:
                continue
            job, _ = jobs.ready[lane].popitem(last=False)
            jobs.ready.move_to_end(lane)
            if not jobs.ready[lane]:
                del jobs.ready[lane]
            if jobs.ready:
                self._turns[tenant] = None
            jobs.running[job] = None
            jobs.busy_lanes[lane] += job.weight
            task = self._loop.create_task(self._perform(tenant, jobs, job))
            self._tasks.add(task)
            self._young[task] = now
            task.add_done_callback(self._ended)

    async def _perform(self, tenant: T, jobs: _Jobs[J], job: J) -> None:
        began = self._loop.time()
        done = await self._work(tenant, job)
        if self._tenants.get(tenant) is not jobs:
            return
        jobs.busy_lanes[job.lane] -= job.weight
        if (again := jobs.running.pop(job)) is not None:
            self.add(tenant, job, again)
        hopeless = jobs.failures.get(job, 0) + 1 >= _TRIES or self._loop.time() > began + _HUNG_SECONDS
        if done or (self._give_up and hopeless):
            jobs.failures.pop(job, None)
        else:
            jobs.failures[job] = jobs.failures.get(job, 0) + 1
            self.add(tenant, job, backoff(jobs.failures[job]))
        if jobs.ready:
            self._turns[tenant] = None
        elif not jobs.running and not jobs.delayed:
            del self._tenants[tenant]

    def _ended(self, task: "asyncio.Task[None]") -> None:
        self._tasks.remove(task)
        self._young.pop(task, None)
        if not task.cancelled() and (error := task.exception()):
            self._crashes.append(error)
        self._wake.set()
