"""A work queue that serves tenants in turn, and owns concurrency, retry and back-off."""

import asyncio
from collections import Counter, OrderedDict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile
from random import Random
from typing import Generic, NamedTuple, Protocol, TypeVar

_FIRST_RETRY_SECONDS = 0.1
_MAX_RETRY_SECONDS = 30
# A delay is at most this share shorter or longer than its nominal length.
_JITTER = 0.25
# Enough to pass any maximum delay, and few enough not to overflow a float.
_MAX_DOUBLINGS = 20
# A job that takes longer stops counting as a worker, so that a hanging tenant or kind can't use them all up.
_SLOW_JOB_SECONDS = 0.5
# The limit on all running jobs, slow ones included.
_MAX_JOBS_PER_WORKER = 16
# A queue that gives up drops a job after this many failures, or after one failure that took this long.
_MAX_TRIES = 5
_HUNG_JOB_SECONDS = 5


class QueueJob(Hashable, Protocol):
    """What the queue needs to know of a job. Equal jobs of one tenant are the same job."""

    @property
    def lane(self) -> str:
        """The name shared by the jobs that would hang together. A tenant's lanes take turns too."""
        ...

    @property
    def weight(self) -> int:
        """How many requests the job makes at once."""
        ...


class JobStatus(Enum):
    """How a run of a job ended, which tells the queue what to do next.

    Whatever a job returns, it runs again if it was added while it ran.
    """

    # Nothing is left to do. The queue forgets the job and its failures.
    DONE = auto()
    # The job waits for something else, whose end will add it again. Until then the queue forgets it and its failures.
    DEFERRED = auto()
    # The job failed. The queue counts that, and runs it again after a back-off that grows with each failure.
    RETRY = auto()


class RequeueAfter(NamedTuple):
    """The result of a job that succeeded and must be repeated. The queue forgets its failures and runs it again."""

    seconds: float


JobResult = JobStatus | RequeueAfter

T = TypeVar("T", bound=Hashable)
J = TypeVar("J", bound=QueueJob)


class Backoff:
    """Retry delays that double with each failure. Jitter keeps those who failed together from retrying together."""

    def __init__(self, seed: int | None = None) -> None:
        """With a `seed`, the same calls give the same delays."""
        self._random = Random(seed)

    def delay(self, failures: int, max_seconds: float = _MAX_RETRY_SECONDS) -> float:
        """Return how many seconds to wait after this many failures in a row: about 0.1 after the first."""
        doubled = _FIRST_RETRY_SECONDS * 2 ** min(failures - 1, _MAX_DOUBLINGS)
        # Capping after the jitter would put every long wait at exactly the maximum.
        nominal = min(doubled, max_seconds / (1 + _JITTER))
        return nominal * self._random.uniform(1 - _JITTER, 1 + _JITTER)


@dataclass
class _TenantJobs(Generic[J]):
    """The jobs of one tenant. Each is ready, running or delayed, and never two of these."""

    # By lane, in the order of their turns. The inner dictionaries are ordered sets.
    ready: OrderedDict[str, OrderedDict[J, None]] = field(default_factory=OrderedDict[str, OrderedDict[J, None]])
    # For a job that was added while it runs, the delay after which to run it again.
    running: dict[J, float | None] = field(default_factory=dict[J, float | None])
    # By lane, the total weight of its running jobs.
    lane_load: Counter[str] = field(default_factory=Counter[str])
    delayed: dict[J, asyncio.TimerHandle] = field(default_factory=dict[J, asyncio.TimerHandle])
    # How often each job has failed in a row.
    failures: dict[J, int] = field(default_factory=dict[J, int])

    def start_next(self, lane: str) -> J:
        """Mark the oldest ready job of a lane as running and return it. The lane goes to the back of the line."""
        job, _ = self.ready[lane].popitem(last=False)
        if self.ready[lane]:
            self.ready.move_to_end(lane)
        else:
            del self.ready[lane]
        self.running[job] = None
        self.lane_load[lane] += job.weight
        return job


class FairQueue(Generic[T, J]):
    """A queue that runs the jobs of many tenants, taking the tenants in turn. A job never runs twice at once."""

    def __init__(
        self, run_job: Callable[[T, J], Awaitable[JobResult]], workers: int, backoff: Backoff, *, give_up: bool = False
    ) -> None:
        """With `give_up`, a job is dropped after a few failures, or after one that took long."""
        self._run_job = run_job
        self._workers = workers
        self._backoff = backoff
        self._give_up = give_up
        self._loop = asyncio.get_running_loop()
        self._tenants: dict[T, _TenantJobs[J]] = {}
        # The tenants that have a ready job, in the order of their turns.
        self._turns: OrderedDict[T, None] = OrderedDict()
        self._tasks: set[asyncio.Task[None]] = set()
        # The start times of the tasks that are not slow yet, and so count as workers. The oldest comes first.
        self._worker_tasks: dict[asyncio.Task[None], float] = {}
        self._wake = asyncio.Event()
        self._closed = False
        self._crashes: list[BaseException] = []

    def add(self, tenant: T, job: J, delay: float = 0) -> None:
        """Make a job ready after `delay` seconds at the latest. Adding one that has not started yet runs it once."""
        jobs = self._tenants.get(tenant)
        if jobs is None:
            jobs = self._tenants[tenant] = _TenantJobs()
        if job in jobs.running:
            rerun_delay = jobs.running[job]
            jobs.running[job] = delay if rerun_delay is None else min(delay, rerun_delay)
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
        """Return whether a job is running, or only waits for a worker."""
        jobs = self._tenants.get(tenant)
        return jobs is not None and (job in jobs.running or job in jobs.ready.get(job.lane, ()))

    def retry_now(self, tenant: T) -> None:
        """End the back-off of a tenant's failed jobs, because what they failed on may have changed."""
        if jobs := self._tenants.get(tenant):
            for job in [job for job in jobs.delayed if job in jobs.failures]:
                self.add(tenant, job)

    def forget(self, tenant: T) -> None:
        """Drop a tenant's jobs. Those that are running finish, so that no write goes unlogged."""
        self._turns.pop(tenant, None)
        if jobs := self._tenants.pop(tenant, None):
            for timer in jobs.delayed.values():
                timer.cancel()

    def backlogs(self) -> dict[T, tuple[int, int]]:
        """Return, for each tenant with jobs, how many wait for a worker and how many have failed and will run again."""
        return {
            tenant: (sum(map(len, jobs.ready.values())), len(jobs.failures)) for tenant, jobs in self._tenants.items()
        }

    def is_idle(self, is_periodic: Callable[[J], bool]) -> bool:
        """Return whether nothing is left but periodic jobs that have not failed and are not due yet."""
        # A task stays in the set for a moment after its job has ended, and nothing announces its removal.
        return all(task.done() for task in self._tasks) and not any(
            jobs.ready or jobs.running or jobs.failures or not all(map(is_periodic, jobs.delayed))
            for jobs in self._tenants.values()
        )

    async def run(self) -> None:
        """Run jobs until cancelled. An exception that escapes from a job is raised here."""
        while not self._crashes:
            self._wake.clear()
            self._dispatch()
            # Nothing announces that a job has become slow, so look again soon while others wait for its worker.
            timer = self._loop.call_later(_SLOW_JOB_SECONDS / 4, self._wake.set) if self._turns else None
            await self._wake.wait()
            if timer:
                timer.cancel()
        raise self._crashes[0]

    async def close(self, grace_seconds: float) -> None:
        """Start no more jobs, give the running ones some time to finish, and cancel those that do not."""
        self._closed = True
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=grace_seconds)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for tenant in list(self._tenants):
            self.forget(tenant)

    def _dispatch(self) -> None:
        """Start ready jobs, one for each tenant in turn, for as long as a worker is free."""
        now = self._loop.time()
        for task, _ in list(takewhile(lambda entry: entry[1] < now - _SLOW_JOB_SECONDS, self._worker_tasks.items())):
            del self._worker_tasks[task]
        max_tasks = self._workers * _MAX_JOBS_PER_WORKER
        while self._turns and not self._closed:
            if len(self._worker_tasks) >= self._workers or len(self._tasks) >= max_tasks:
                return
            tenant, _ = self._turns.popitem(last=False)
            jobs = self._tenants[tenant]
            # A tenant with many jobs hanging gets workers only for its lanes that have none.
            max_load = self._workers if len(jobs.running) < 2 * self._workers else 1
            lane = next((lane for lane in jobs.ready if jobs.lane_load[lane] < max_load), None)
            if lane is None:
                # It gets another turn when one of its jobs ends, or a new one is added.
                continue
            job = jobs.start_next(lane)
            if jobs.ready:
                self._turns[tenant] = None
            task = self._loop.create_task(self._perform(tenant, jobs, job))
            self._tasks.add(task)
            self._worker_tasks[task] = now
            task.add_done_callback(self._on_task_done)

    async def _perform(self, tenant: T, jobs: _TenantJobs[J], job: J) -> None:
        """Run one job, and act on its result."""
        start = self._loop.time()
        result = await self._run_job(tenant, job)
        if self._tenants.get(tenant) is not jobs:
            # The tenant was forgotten meanwhile.
            return
        jobs.lane_load[job.lane] -= job.weight
        rerun_delay = jobs.running.pop(job)
        if rerun_delay is not None:
            self.add(tenant, job, rerun_delay)
        earlier_failures = jobs.failures.pop(job, 0)
        if result is JobStatus.RETRY:
            failures = earlier_failures + 1
            is_hopeless = failures >= _MAX_TRIES or self._loop.time() > start + _HUNG_JOB_SECONDS
            if not (self._give_up and is_hopeless):
                jobs.failures[job] = failures
                self.add(tenant, job, self._backoff.delay(failures))
        elif isinstance(result, RequeueAfter):
            self.add(tenant, job, result.seconds)
        if jobs.ready:
            self._turns[tenant] = None
        elif not jobs.running and not jobs.delayed:
            del self._tenants[tenant]

    def _on_task_done(self, task: "asyncio.Task[None]") -> None:
        self._tasks.remove(task)
        self._worker_tasks.pop(task, None)
        if not task.cancelled() and (error := task.exception()):
            self._crashes.append(error)
        self._wake.set()
