"""Cleaning up on SIGTERM and SIGHUP, which would otherwise end the process with its temporary files in place."""

import gc
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from types import FrameType

# Cleanup may wait for a download or a server. After this long, the process ends without it.
_MAX_CLEANUP_SECONDS = 30
_RETRY_SECONDS = 0.05


class _Terminated(KeyboardInterrupt):
    """Raised on a signal. asyncio, subprocess and Typer all know to let this base class end the program."""


class _Handler:
    """Raises `_Terminated` on the first signal, and remembers which that was."""

    def __init__(self) -> None:
        self.received: int | None = None
        self.is_unwinding = False
        self._pid = os.getpid()

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        """Start the cleanup, unless it is under way: `timeout` and a closing terminal both signal twice."""
        if os.getpid() != self._pid:
            # A forked worker inherits the handler, but the files are its parent's.
            _die_of(number)
        if self.received is None:
            self.received = number
            signal.signal(signal.SIGALRM, lambda _number, _frame: _die_of(number))
            signal.alarm(_MAX_CLEANUP_SECONDS)
        if self.is_unwinding:
            return
        if _is_removing_folder(frame):
            # Nothing would finish the removal.
            self._signal_again()
            return
        self.is_unwinding = True
        raise _Terminated

    def on_unraisable(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Signal again if Python dropped `_Terminated`, as it drops whatever is raised in a `__del__`."""
        if unraisable.exc_type is _Terminated:
            self.is_unwinding = False
            self._signal_again()
        else:
            sys.__unraisablehook__(unraisable)

    def _signal_again(self) -> None:
        threading.Timer(_RETRY_SECONDS, signal.pthread_kill, (threading.get_ident(), self.received)).start()


def _is_removing_folder(frame: FrameType | None) -> bool:
    """Return whether a frame, or one of its callers, is removing a temporary folder."""
    while frame and frame.f_code is not tempfile.TemporaryDirectory[str].cleanup.__code__:
        frame = frame.f_back
    return frame is not None


def run_with_cleanup(command: Callable[[], None]) -> None:
    """Run a command. SIGTERM or SIGHUP unwinds it as Ctrl-C does, and then ends the process with that signal.

    A signal that is ignored, as under `nohup`, stays ignored. The command may set handlers of its own, as the
    collector does.
    """
    handler = _Handler()
    is_main_thread = threading.current_thread() is threading.main_thread()
    wanted = (signal.SIGTERM, signal.SIGHUP) if is_main_thread else ()
    numbers = [number for number in wanted if signal.getsignal(number) is signal.SIG_DFL]
    old_hook, sys.unraisablehook = sys.unraisablehook, handler.on_unraisable
    try:
        for number in numbers:
            signal.signal(number, handler.on_signal)
        command()
    except BaseException:
        if handler.received is None:
            raise
    finally:
        handler.is_unwinding = True
        if handler.received is not None:
            # A suspended generator, or a folder that no `with` held yet, cleans up only when it is collected.
            gc.collect()
            _die_of(handler.received)
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        sys.unraisablehook = old_hook


def _die_of(number: int) -> None:
    """End the process by a signal, so that its parent sees the real cause."""
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    # The first process of a container is immune to signals that it does not handle.
    os._exit(128 + number)
