"""Ending a command in order when it is told to stop."""

import signal
import sys
from collections.abc import Generator
from contextlib import contextmanager

# As a shell reports a process that a signal ended.
_SIGNAL_EXIT_BASE = 128


@contextmanager
def cleaning_up_on_sigterm() -> Generator[None]:
    """Make SIGTERM unwind the block as Ctrl-C does, so that a cancelled CI job leaves no temporary checkout."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNAL_EXIT_BASE + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
