"""The command contract: names, fields, streams and exit codes."""

from pathlib import Path

import pytest

from support.command import kfork
from support.repos import Repo

JSON = ("--format", "json")


def test_plan_json(conflicted, tmp_path):
    conflicted.commit("UPSTREAM: <drop>: vendor", {"dir/vendor": "x"})
    ran = kfork(tmp_path, "-C", conflicted.path / "dir", "rebase", "plan", "--onto", "v1.1.0", *JSON)
    assert (ran.code, ran.err) == (1, "")
    assert (ran.json["from"], ran.json["onto"]) == (conflicted.id("v1.0.0"), conflicted.id("v1.1.0"))
    assert ran.json["inferred"].startswith("v1.0.0: ")
    fields = ("commit", "subject", "action", "reason", "outcome", "conflicts")
    assert [[patch[field] for field in fields] for patch in ran.json["patches"]] == [
        [conflicted.id("HEAD~3"), "UPSTREAM: <carry>: before", "pick", "carry", "clean", []],
        [conflicted.id("HEAD~2"), "UPSTREAM: <carry>: clash", "pick", "carry", "conflict", ["../a.txt"]],
        [conflicted.id("HEAD~1"), "UPSTREAM: <carry>: after", "pick", "carry", "clean", []],
        [conflicted.id("HEAD"), "UPSTREAM: <drop>: vendor", "drop", "tagged", None, []],
    ]


def test_a_whole_rebase(conflicted):
    conflicted.configure('[[rebase.regenerate]]\nname = "noisy"\nrun = "echo noise | tee generated"')
    assert kfork(conflicted.path, "rebase", "status") == (0, "No rebase is in progress.\n", "")
    stopped = kfork(conflicted.path, "rebase", "apply", "--onto", "v1.1.0", "--to", "new")
    assert stopped.code == 1
    for said in ("Inferred --from v1.0.0", "change line five", "repo-rebase", "kfork rebase continue"):
        assert said in stopped.out
    status = kfork(conflicted.path, "rebase", "status", *JSON)
    assert (status.code, status.json["stopped_at"]) == (1, conflicted.id("HEAD^"))
    assert [patch["replayed"] for patch in status.json["patches"]] == [True, False, False]
    refused = kfork(conflicted.path, "rebase", "continue")
    assert (refused.code, refused.out) == (1, "")
    assert refused.err.startswith("error: conflict markers are left in a.txt\nhint: ")

    work = Repo(Path(status.json["worktree"]))
    work.git("checkout", "--theirs", "a.txt")
    work.git("add", "a.txt")
    finished = kfork(work.path, "rebase", "continue", *JSON)
    assert (finished.code, finished.json["status"], finished.json["tip"]) == (0, "finished", conflicted.id("new"))
    assert "noise" in finished.err


@pytest.mark.parametrize(("command", "said"), [("skip", "Made new at"), ("abort", "Aborted the rebase")])
def test_skip_and_abort_from_inside_the_work_tree(conflicted, command, said):
    ran = kfork(conflicted.apply().worktree, "rebase", command)
    assert ran.code == 0
    assert said in ran.out


def test_merge_changes_stay_out_of_the_list_of_commits(repo):
    with repo.on("pr", "v1.0.0"):
        patch = repo.commit("patch", {"patch": "x"})
    repo.merge("pr", "merge", "--no-commit")
    repo.commit("merge", {"extra": "x"})
    repo.release()
    found = kfork(repo.path, "rebase", "plan", "--onto", "v1.1.0", *JSON).json
    assert [row["commit"] for row in found["patches"]] == [patch]
    assert found["merge_changes"]["outcome"] == "clean"


@pytest.mark.parametrize(
    "args",
    [
        ("rebase", "plan", "--onto", "v9"),
        ("rebase", "continue"),
        ("-C", "missing", "rebase", "status"),
        ("-C", "..", "rebase", "status"),
    ],
)
def test_errors_exit_2_with_a_cause_and_a_next_step(repo, args):
    ran = kfork(repo.path, *args)
    assert (ran.code, ran.out) == (2, "")
    assert ran.err.startswith("error: ")
    assert "\nhint: " in ran.err


def test_subjects_stay_text_in_any_locale(repo, monkeypatch):
    repo.commit("[bold]naïve[/] \x1b[2J", {"one": "x"})
    repo.release()
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    ran = kfork(repo.path, "rebase", "plan", "--onto", "v1.1.0")
    assert ran.code == 0
    assert r"[bold]na\xefve[/] \x1b[2J" in ran.out
