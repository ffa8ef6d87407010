"""Any run may be killed, and two may not run at once."""

import json
import shutil
import subprocess
import time
from itertools import count
from pathlib import Path

import pytest

from kfork import rebase
from kfork.core import KforkError, Refusal
from support.command import KFORK
from support.killing import killed_at
from support.repos import Repo, resolve

STEP = '[[rebase.regenerate]]\nname = "generate"\nrun = "echo once >>generated"\n'
SHARDS = 3


def finish(repo):
    """What a user does after a kill: looks at the status, and does what it says."""
    for _ in range(4):
        report = rebase.status(repo.path)
        if report is None and repo.git("branch", "--list", "new"):
            return
        if report and report.stopped_at and Repo(report.worktree).git("ls-files", "--unmerged"):
            resolve(report)
        rebase.resume(repo.path) if report else repo.apply()
    pytest.fail("the rebase does not finish")


def outcome(repo):
    return (
        repo.git("log", "--format=%T %an %B", "new") if repo.git("branch", "--list", "new") else None,
        repo.git("for-each-ref", "--format=%(refname)"),
        repo.git("worktree", "list", "--porcelain").count("worktree "),
        sorted(path.name for path in repo.path.parent.iterdir()),
        (repo.id("fork"), (repo.path / "b.txt").read_text()),
    )


def each_kill(tmp_path, repo, command, shard):
    """Yields once per step of the command that changes a file, with the repository as a kill at that step leaves it."""
    world, saved, scratch = repo.path.parent, tmp_path.with_suffix(".saved"), tmp_path.with_suffix(".scratch")
    scratch.mkdir()
    shutil.copytree(world, saved, symlinks=True)
    for step in count(shard, SHARDS):
        shutil.rmtree(world)
        shutil.copytree(saved, world, symlinks=True)
        if not killed_at(step, command, scratch, world):
            assert step > 3 * SHARDS
            return
        yield step


@pytest.fixture
def busy(conflicted):
    conflicted.configure(STEP)
    conflicted.write({"b.txt": "uncommitted"})
    return conflicted


def expected_after(tmp_path, repo, action):
    copy = tmp_path.with_suffix(".copy")
    shutil.copytree(repo.path.parent, copy, symlinks=True)
    action()
    expected = outcome(repo)
    shutil.rmtree(repo.path.parent)
    copy.rename(repo.path.parent)
    return expected


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("command", ["apply", "continue"])
def test_killed_at_each_step_it_can_be_continued(tmp_path, busy, command, shard):
    if command == "continue":
        resolve(busy.apply())
    expected = expected_after(tmp_path, busy, lambda: finish(busy))
    run = busy.apply if command == "apply" else lambda: rebase.resume(busy.path)
    for step in each_kill(tmp_path, busy, run, shard):
        finish(busy)
        assert outcome(busy) == expected, f"killed at step {step}"


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("command", ["apply", "abort"])
def test_killed_at_each_step_it_can_be_aborted(tmp_path, busy, command, shard):
    expected = outcome(busy)
    if command == "abort":
        busy.apply()
    run = busy.apply if command == "apply" else lambda: rebase.abort(busy.path)
    for step in each_kill(tmp_path, busy, run, shard):
        if rebase.status(busy.path):
            rebase.abort(busy.path)
        assert outcome(busy) == expected, f"killed at step {step}"


@pytest.mark.parametrize("shard", range(SHARDS))
def test_killed_at_each_step_the_same_apply_finishes_the_job(tmp_path, repo, shard):
    repo.commit("patch", {"one": "x"})
    repo.release()
    repo.configure(STEP)
    expected = expected_after(tmp_path, repo, repo.apply)
    for step in each_kill(tmp_path, repo, repo.apply, shard):
        assert repo.apply().status == "finished"
        assert outcome(repo) == expected, f"killed at step {step}"


def test_second_run_is_refused_and_a_step_killed_midway_starts_afresh(repo, tmp_path):
    repo.commit("patch", {"one": "x"})
    repo.release()
    run = f"echo once >>generated; test -e {tmp_path}/started || {{ touch {tmp_path}/started; cat {tmp_path}/fifo; }}"
    subprocess.run(["mkfifo", tmp_path / "fifo"], check=True)
    repo.configure(f'[[rebase.regenerate]]\nname = "slow"\nrun = "{run}"')
    with subprocess.Popen(
        [*KFORK, "rebase", "apply", "--onto=v1.1.0", "--to=new"], cwd=repo.path, stderr=subprocess.PIPE
    ) as first:
        deadline = time.monotonic() + 120
        while not (tmp_path / "started").exists():
            assert first.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)
        try:
            assert rebase.status(repo.path).status == "running"
            for second in (repo.apply, lambda: rebase.abort(repo.path)):
                with pytest.raises(Refusal, match="another kfork rebase is running"):
                    second()
        finally:
            first.kill()
        # This returns only once the step, which holds the pipe too, has died with kfork.
        first.communicate()
    (repo.path / ".git/worktrees/repo-rebase/index.lock").touch()
    rebase.resume(repo.path)
    assert repo.show("new", "generated") == "once\n"


@pytest.mark.parametrize(
    ("content", "cause"), [('{"version": 99}', "newer kfork"), ("{", "damaged"), ("[]", "damaged")]
)
def test_unreadable_record_is_never_overwritten(conflicted, content, cause):
    conflicted.write({".git/kfork/rebase.json": content})
    with pytest.raises(KforkError, match=cause):
        conflicted.apply()
    assert (conflicted.path / ".git/kfork/rebase.json").read_text() == content


def test_format_1_record_still_opens(busy):
    """The sample is a record as format 1 wrote it. It must never be edited."""
    stopped = busy.apply()
    record = busy.path / ".git/kfork/rebase.json"
    live = json.loads(record.read_text())
    sample = (Path(__file__).parent / "data/rebase-format-1.json").read_text()
    for name, value in {"TIP": live["tip"], "TREE": live["accounted_tree"], "HOME": str(busy.path.parent)}.items():
        sample = sample.replace(f"@{name}@", value)
    record.write_text(sample)
    assert rebase.status(busy.path).patches == stopped.patches
    resolve(stopped)
    rebase.resume(busy.path)
    assert busy.subjects()[1:] == ["UPSTREAM: <carry>: clash", "UPSTREAM: <carry>: after", "UPSTREAM: <drop>: generate"]
