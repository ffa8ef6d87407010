"""What a collector needs from its process: an event loop, enough open files, few pauses, and a clean stop."""

import asyncio
import gc as python_gc
import resource
import signal
import threading
from collections.abc import AsyncGenerator, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar, cast

import uvloop

T = TypeVar("T")

_ALLOCATIONS_PER_COLLECTION = 20_000


def run_event_loop(main: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine in an event loop of its own. That is uvloop's, whose TLS costs a fraction of asyncio's."""
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.get_loop().set_exception_handler(_handle_loop_error)
        return runner.run(main)


def _handle_loop_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    # When a request is cancelled during its TLS handshake, uvloop still tries to answer on the closed connection.
    if not ("transport" in context and isinstance(context.get("exception"), RuntimeError)):
        loop.default_exception_handler(context)


def raise_open_file_limit() -> None:
    """Raise the process's soft limit on open files to its hard limit, if the system allows that.

    Each watch keeps a connection, and the usual soft limit is about a thousand.
    """
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))


def tune_python_gc() -> None:
    """Make Python's own garbage collector run less often, and skip all that exists so far.

    It would otherwise walk every module again after each few requests.
    """
    python_gc.freeze()
    python_gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)


@asynccontextmanager
async def catch_stop_signals() -> AsyncGenerator[asyncio.Event]:
    """Yield an event that SIGTERM or SIGINT sets, and restore their handlers afterwards.

    Only the main thread can handle signals. In any other, the event is never set.
    """
    loop = asyncio.get_running_loop()
    signalled = asyncio.Event()
    numbers = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()
    old_handlers = {number: signal.getsignal(number) for number in numbers}
    for number in numbers:
        loop.add_signal_handler(number, signalled.set)
    try:
        yield signalled
    finally:
        for number, handler in old_handlers.items():
            loop.remove_signal_handler(number)
            signal.signal(number, handler or signal.SIG_DFL)


async def run_until_first_ends(*coroutines: Coroutine[Any, Any, object]) -> None:
    """Run coroutines until one of them ends, then cancel the others and wait for them to clean up.

    If any has failed, raise its error. Of a task group's errors, only the first is raised, without the group.
    """
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        results = await asyncio.gather(*tasks, return_exceptions=True)
    for result in results:
        while isinstance(result, ExceptionGroup):
            result = cast(ExceptionGroup[Exception], result).exceptions[0]
        if isinstance(result, Exception):
            raise result
