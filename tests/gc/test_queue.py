"""The work queue: what each result of a job causes, and the back-off."""

import asyncio
from itertools import pairwise
from typing import NamedTuple

import pytest

from kfork.kube.workqueue import Backoff, FairQueue, JobStatus, RequeueAfter
from support.simulation import now, simulate


class Job(NamedTuple):
    lane: str = "lane"
    weight: int = 1


def start_times(results, **options):
    """Queue one job that returns these results in turn, and return the times at which it ran."""
    times = []

    async def run_job(_tenant, _job):
        times.append(now())
        return results[len(times) - 1]

    async def main():
        queue = FairQueue(run_job, 1, Backoff(seed=0), **options)
        running = asyncio.create_task(queue.run())
        queue.add("tenant", Job())
        await asyncio.sleep(600)
        assert (queue.is_idle(lambda _: False), queue.backlogs()) == (True, {})
        running.cancel()

    simulate(main)
    return times


@pytest.mark.parametrize("result", [JobStatus.DONE, JobStatus.DEFERRED])
def test_job_that_is_done_or_deferred_does_not_run_again(result):
    assert len(start_times([result])) == 1


def test_retries_back_off_until_a_success_resets_them():
    retry = JobStatus.RETRY
    times = start_times([retry, retry, retry, RequeueAfter(60), retry, JobStatus.DONE])
    waits = [later - earlier for earlier, later in pairwise(times)]
    assert waits == pytest.approx([0.1, 0.2, 0.4, 60, 0.1], rel=0.26)
    assert waits[3] == pytest.approx(60, abs=0.01)


def test_queue_that_gives_up_tries_five_times():
    assert len(start_times([JobStatus.RETRY] * 10, give_up=True)) == 5


@pytest.mark.parametrize(("failures", "shortest", "longest"), [(1, 0.075, 0.125), (4, 0.6, 1), (5000, 18, 30)])
def test_back_off_is_spread_out_even_at_its_maximum(failures, shortest, longest):
    backoff = Backoff(seed=1)
    delays = [backoff.delay(failures) for _ in range(500)]
    assert shortest <= min(delays) < shortest * 1.05
    assert longest * 0.95 < max(delays) <= longest


def test_back_off_repeats_only_with_a_seed():
    assert Backoff(seed=7).delay(3) == Backoff(seed=7).delay(3)
    assert Backoff().delay(3) != Backoff().delay(3)


@pytest.mark.parametrize("crashes", [False, True])
def test_queue_is_idle_as_soon_as_its_last_job_has_ended_well(crashes):
    seen = []

    async def main():
        async def run_job(_tenant, _job):
            # This looks before the task's own callbacks run, as one who was told of the job's end may.
            asyncio.get_running_loop().call_soon(lambda: seen.append(queue.is_idle(lambda _: False)))
            if crashes:
                raise ValueError
            return JobStatus.DONE

        queue = FairQueue(run_job, 1, Backoff(seed=0))
        running = asyncio.create_task(queue.run())
        queue.add("tenant", Job())
        await asyncio.sleep(1)
        running.cancel()
        await asyncio.gather(running, return_exceptions=True)

    simulate(main)
    assert seen == [not crashes]
