"""What a real kfork process leaves behind when a real signal ends it."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from support.command import KFORK, kfork

EXIT_CODES = {signal.SIGTERM: -signal.SIGTERM, signal.SIGHUP: -signal.SIGHUP, signal.SIGINT: 130}
# A child that ignores SIGTERM, and keeps making its folder again.
STUBBORN = '(trap "" TERM; touch "$MARKS/started"; while :; do mkdir -p "$PWD/gen"; sleep 0.02; done) & wait'
TIDY = """(trap 'sleep 0.2; touch "$MARKS/tidied"; exit' TERM; touch "$MARKS/started"; sleep 60 & wait) & wait"""
UNTIL_TOLD = 'touch "$MARKS/started"; until test -e "$MARKS/go"; do sleep 0.02; done'


@pytest.fixture
def marks(tmp_path_factory, monkeypatch):
    """A folder in which steps tell how far they are. Its `tmp` is kfork's temporary folder."""
    folder = tmp_path_factory.mktemp("marks")
    (folder / "tmp").mkdir()
    monkeypatch.setenv("MARKS", str(folder))
    return folder


@contextmanager
def started(command, folder, marks, ignored=()):
    """Start a command, and yield it once the mark `started` is there."""

    def set_signals():
        for number in EXIT_CODES:
            signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)

    env = {**os.environ, "TMPDIR": str(marks / "tmp")}
    with subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.PIPE, preexec_fn=set_signals) as process:
        try:
            while not (marks / "started").exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.02)
            yield process
        finally:
            process.kill()


def ending(process, marks):
    """Return the exit code and the temporary files that are left. Steps share stderr, so this waits for them too."""
    assert b"Traceback" not in process.communicate(timeout=20)[1]
    return process.returncode, sorted(path.name for path in (marks / "tmp").iterdir())


def generator(repo, run):
    repo.write({"kfork.toml": f'[[codegen.generator]]\nname = "g"\nrun = {json.dumps(run)}\noutputs = ["a.txt"]\n'})


@pytest.mark.parametrize("number", EXIT_CODES)
@pytest.mark.parametrize("command", ["codegen verify", "check"])
def test_the_generator_may_tidy_up_and_the_copy_goes(repo, marks, command, number):
    generator(repo, TIDY)
    with started([*KFORK, *command.split()], repo.path, marks) as process:
        assert list(marks.glob("tmp/kfork-verify-*"))
        process.send_signal(number)
        assert ending(process, marks) == (EXIT_CODES[number], [])
    assert (marks / "tidied").exists()


def test_neither_a_stubborn_child_nor_more_signals_keep_the_copy(repo, marks):
    generator(repo, STUBBORN)
    with started([*KFORK, "codegen", "verify"], repo.path, marks) as process:
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGHUP):
            process.send_signal(number)
            time.sleep(0.3)
        assert ending(process, marks) == (-signal.SIGHUP, [])


def test_a_step_dies_even_if_kfork_is_killed_while_it_waits_for_it(repo, marks):
    generator(repo, STUBBORN)
    with started([*KFORK, "codegen", "verify"], repo.path, marks) as process:
        process.terminate()
        time.sleep(0.6)
        process.kill()
        assert ending(process, marks)[0] in (-signal.SIGKILL, -signal.SIGTERM)


def test_nohup_is_honoured(repo, marks):
    generator(repo, f"{UNTIL_TOLD}; git checkout a.txt")
    with started([*KFORK, "codegen", "verify"], repo.path, marks, ignored=[signal.SIGHUP]) as process:
        process.send_signal(signal.SIGHUP)
        (marks / "go").touch()
        assert ending(process, marks) == (0, [])


def test_a_terminated_rebase_leaves_no_folder_and_can_be_finished(repo, marks):
    repo.commit("UPSTREAM: <carry>: mine", {"mine.txt": "mine\n"})
    repo.release()
    repo.configure(f'[[rebase.regenerate]]\nname = "slow"\nrun = {json.dumps(f"{UNTIL_TOLD}; echo 1 >made.txt")}\n')
    with started([*KFORK, "rebase", "apply", "--onto=v1.1.0", "--to=new"], repo.path, marks) as process:
        assert list(marks.glob("tmp/kfork-*"))
        process.terminate()
        assert ending(process, marks) == (-signal.SIGTERM, [])
    (marks / "go").touch()
    assert kfork(repo.path, "rebase", "continue").code == 0
    assert {"mine.txt", "made.txt"} <= set(repo.files("new"))


PROGRAM = """
import asyncio, os, pathlib, sys, tempfile, time
from kfork.cli import signals

def wait(seconds=60):
    pathlib.Path(os.environ["MARKS"], "started").touch()
    time.sleep(seconds)

class Finalised:
    def __del__(self):
        wait()

async def task():
    wait()

async def tasks():
    await asyncio.gather(task(), asyncio.sleep(60), return_exceptions=True)

def remove():
    with tempfile.TemporaryDirectory() as folder:
        pathlib.Path(folder, "file").touch()
        sys.addaudithook(lambda event, args: event == "os.remove" and wait(1))

def hang():
    signals._MAX_CLEANUP_SECONDS = 1
    try:
        wait()
    finally:
        time.sleep(60)

def command():
    with tempfile.TemporaryDirectory(prefix="mine"):
        {}
        time.sleep(60)

signals.run_with_cleanup(command)
"""


@pytest.mark.parametrize(
    ("place", "left"), [("Finalised()", 0), ("asyncio.run(tasks())", 0), ("remove()", 0), ("hang()", 1)]
)
def test_the_signal_ends_the_process_wherever_it_lands(marks, place, left):
    with started([sys.executable, "-c", PROGRAM.format(place)], marks, marks) as process:
        process.terminate()
        code, names = ending(process, marks)
    assert (code, len(names)) == (-signal.SIGTERM, left)
