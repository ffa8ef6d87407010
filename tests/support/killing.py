"""Running a function in a child process that is killed, with all its children, at a chosen step."""

import os
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

# Starting a program, or renaming or deleting a file: each is a point where what is on disk may change.
STEPS = ("subprocess.Popen", "os.rename", "os.remove", "os.rmdir")


def killed_at(step, function, scratch, watched=None):
    """Run `function` in a child, and kill it just before its step number `step`, counted from 0.

    Return whether it was killed, which it is not if it has fewer steps. Its temporary files go in `scratch`.
    If it changes nothing outside the folder `watched`, give that. A step then counts only if the folder has changed
    since the last one, because a kill there would leave the same files.
    """
    pid = os.fork()
    if pid == 0:
        _run_child(step, function, str(scratch), watched)
    try:
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    except BaseException:
        # The test has timed out or was interrupted. The child is in a process group of its own, and would live on.
        os.killpg(pid, signal.SIGKILL)
        raise
    assert code in (0, -signal.SIGKILL)
    return code != 0


def _stamps(folder):
    """Return what tells two states of a folder apart. Git's objects have no effect until they are named."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name != "objects"]
        for path in (Path(parent, name) for name in files):
            # A git process of the same run may remove a file meanwhile.
            with suppress(FileNotFoundError):
                stat = path.lstat()
                found[path] = stat.st_ino, stat.st_size, stat.st_mtime_ns
        found[parent] = None
    return found


def _run_child(step, function, scratch, watched):
    os.setpgid(0, 0)
    tempfile.tempdir = scratch
    steps = iter(range(step, -1, -1))

    last = None

    def count(event, args):
        nonlocal last
        # Kfork's own temporary files say nothing about the repository.
        if event not in STEPS or str(args[0]).startswith(scratch):
            return
        before, last = last, _stamps(watched) if watched else object()
        if last != before and next(steps) == 0:
            os.killpg(0, signal.SIGKILL)

    sys.addaudithook(count)
    try:
        function()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
