"""What the benchmarks on git repositories share: a sealed git, generated histories, and timing."""

import os
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

KFORK = str(Path(sys.executable).with_name("kfork"))
ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_AUTHOR_NAME": "Benchmark",
    "GIT_AUTHOR_EMAIL": "benchmark@example.com",
    "GIT_COMMITTER_NAME": "Benchmark",
    "GIT_COMMITTER_EMAIL": "benchmark@example.com",
}

_clock = count(1_700_000_000)


def git(repo, *args):
    return subprocess.run(["git", *args], cwd=repo, env=ENV, check=True, capture_output=True, text=True).stdout.strip()


def turn_off_maintenance(repo):
    git(repo, "config", "gc.auto", "0")
    git(repo, "config", "maintenance.auto", "false")


def commit(ref, subject, files, parent=None):
    """Yield a commit for `git fast-import`. `files` has the ASCII text of each path, or None to delete it."""
    yield f"commit {ref}\ncommitter Benchmark <benchmark@example.com> {next(_clock)} +0000\n"
    yield f"data {len(subject)}\n{subject}\n" + (f"from {parent}\n" if parent else "")
    for path, text in files.items():
        yield f"D {path}\n" if text is None else f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"


def build(repo, history):
    """Make a repository of a fast-import stream, with its branch `fork` checked out."""
    git(repo, "init", "--initial-branch=fork")
    turn_off_maintenance(repo)
    command = ["git", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=repo, env=ENV, stdin=subprocess.PIPE, text=True) as load:
        load.stdin.writelines(history)
    git(repo, "reset", "--hard")


def forget_earlier_runs(repo):
    """Delete the objects that earlier runs wrote, so that neither side can reuse them."""
    git(repo, "reflog", "expire", "--expire=now", "--all")
    git(repo, "prune")


def timed(repo, command, ok=(0,)):
    """Run a command, and return its seconds and its output."""
    # Neither side may pay for writing out the other's files.
    os.sync()
    start = time.perf_counter()
    done = subprocess.run(command, cwd=repo, env=ENV, check=False, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode not in ok:
        sys.exit(f"{done.stdout}{done.stderr}{' '.join(command)} exited with {done.returncode}, so it can't be timed.")
    return seconds, done.stdout
