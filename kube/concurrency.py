"""Running many requests with bounded concurrency."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

# The default number of concurrent requests.
AT_ONCE = 8


async def for_each(items: Iterable[T], action: Callable[[T], Awaitable[None]], at_once: int = AT_ONCE) -> None:
    """Await `action` for each item, with at most `at_once` running concurrently.

    If an action raises, the others are cancelled, and the error is raised in an ExceptionGroup.
    """
    remaining = iter(items)

    async def work() -> None:
        for item in remaining:
            await action(item)

    async with asyncio.TaskGroup() as group:
        for _ in range(at_once):
            group.create_task(work())
