"""Running a function in a child process that is killed, with all its children, at a chosen step."""

import os
import signal
import sys
import tempfile
import traceback

# Starting a program, or renaming or deleting a file: each is a point where what is on disk may change.
STEPS = ("subprocess.Popen", "os.rename", "os.remove", "os.rmdir")


def killed_at(step, function, scratch):
    """Run `function` in a child, and kill it just before its step number `step`, counted from 0.

    Return whether it was killed, which it is not if it has fewer steps. Its temporary files go in `scratch`.
    """
    pid = os.fork()
    if pid == 0:
        _run_child(step, function, str(scratch))
    try:
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    except BaseException:
        # The test has timed out or was interrupted. The child is in a process group of its own, and would live on.
        os.killpg(pid, signal.SIGKILL)
        raise
    assert code in (0, -signal.SIGKILL)
    return code != 0


def _run_child(step, function, scratch):
    os.setpgid(0, 0)
    tempfile.tempdir = scratch
    steps = iter(range(step, -1, -1))

    def count(event, args):
        # Kfork's own temporary files say nothing about the repository.
        if event in STEPS and not str(args[0]).startswith(scratch) and next(steps) == 0:
            os.killpg(0, signal.SIGKILL)

    sys.addaudithook(count)
    try:
        function()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
