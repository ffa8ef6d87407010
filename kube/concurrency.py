"""Running many requests with bounded concurrency."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

# The default number of concurrent requests.
MAX_CONCURRENCY = 8


async def for_each(
    items: Iterable[T], action: Callable[[T], Awaitable[None]], max_concurrency: int = MAX_CONCURRENCY
) -> None:
    """Await `action` for each item, with at most `max_concurrency` running concurrently.

    If an action raises, the others are cancelled, and the error is raised in an ExceptionGroup.
    """
    remaining = iter(items)

    async def work() -> None:
        for item in remaining:
            await action(item)

    async with asyncio.TaskGroup() as group:
        for _ in range(max_concurrency):
            group.create_task(work())
