import json

import pytest

from kfork import rebase
from support.repos import Repo, fates, resolve


def steps(**commands):
    return "".join(
        f'[[rebase.regenerate]]\nname = "{name}"\nrun = {json.dumps(run)}\n' for name, run in commands.items()
    )


@pytest.fixture
def fork(repo):
    repo.commit("patch", {"one": "x", ".gitignore": "/bin\n"})
    repo.release()
    return repo


def test_each_step_is_a_drop_commit_that_the_next_rebase_replaces(fork, sealed_environment):
    (sealed_environment / "ignore").write_text("vendor\n")
    fork.git("config", "core.excludesFile", sealed_environment / "ignore")
    fork.configure(
        steps(
            pin='echo "$KFORK_ONTO" >pin; rm c.txt', idle=["true"], vendor="mkdir vendor bin; touch vendor/x bin/tool"
        )
    )
    fork.write({".git/info/exclude": "/kfork.toml\npin\n"})
    report = fork.apply()
    assert [step.outcome for step in report.steps] == ["committed", "unchanged", "committed"]
    assert fork.subjects() == ["patch", "UPSTREAM: <drop>: pin", "UPSTREAM: <drop>: vendor"]
    assert fork.git("diff", "--name-status", "new~2", "new").split() == ["D", "c.txt", "A", "pin", "A", "vendor/x"]
    assert fork.git("status", "--short") == ""

    fork.release("v1.2.0")
    assert list(fates(fork.apply("v1.2.0", "newer", branch="new")).values()) == ["clean", "regenerated", "regenerated"]
    assert fork.show("newer", "pin") == "v1.2.0\n"


def test_no_regenerate(fork):
    fork.configure(steps(vendor="false"))
    assert [step.outcome for step in fork.apply(regenerate=False).steps] == ["skipped"]
    assert fork.subjects() == ["patch"]


def test_ref_names_stay_text(fork):
    name = "$(touch${IFS}pwned);'"
    fork.git("tag", name, "v1.1.0")
    fork.configure(steps(pin='printf %s "$KFORK_ONTO" >pin'))
    fork.apply(name)
    assert fork.show("new", "pin") == name
    assert "pwned" not in fork.files("new")


def test_failed_step_resumes_without_its_partial_output_or_the_earlier_steps(fork, tmp_path):
    fork.configure(steps(first="echo once >>first", second=f"echo once >>second; test -e {tmp_path}/ready"))
    failed = fork.apply()
    assert (failed.status, failed.failure, failed.pending_steps) == (
        "step-failed",
        "`second` exited with status 1",
        ("second",),
    )
    assert fork.git("branch", "--list", "new") == ""
    assert rebase.resume(fork.path).status == "step-failed"
    (tmp_path / "ready").touch()
    assert rebase.resume(fork.path).notes == ()
    assert (fork.show("new", "first"), fork.show("new", "second")) == ("once\n", "once\n")


def test_failed_step_can_be_corrected_in_the_settings(fork):
    fork.configure(steps(vendor=["no-such-program"]))
    assert "could not start" in fork.apply().failure
    fork.configure(steps(vendor="touch vendored"))
    rebase.resume(fork.path)
    assert "vendored" in fork.files("new")


@pytest.mark.parametrize("commit", [False, True])
def test_fix_made_in_the_work_tree_is_kept(fork, commit):
    fork.configure(steps(codegen="cp input output"))
    work = Repo(fork.apply().worktree)
    work.write({"input": "fix"})
    if commit:
        work.commit("UPSTREAM: <carry>: fix the input")
    report = rebase.resume(fork.path)
    assert fork.show("new", "input") == fork.show("new", "output") == "fix"
    assert len(fork.subjects()) == 2 + commit
    assert any("input" in note and "next rebase" in note for note in report.notes) != commit


def test_failed_step_can_be_skipped(fork):
    fork.configure(steps(broken="touch junk; false", vendor="touch vendored"))
    fork.apply()
    assert [step.outcome for step in rebase.skip(fork.path).steps] == ["skipped", "committed"]
    assert fork.git("diff", "--name-only", "new^", "new") == "vendored"


def test_a_persons_stray_files_stay_out_of_generated_commits(conflicted):
    conflicted.configure(steps(vendor="touch vendored"))
    work = resolve(conflicted.apply())
    work.write({"a.txt.orig": "backup"})
    rebase.resume(conflicted.path)
    assert conflicted.git("diff", "--name-only", "new^", "new") == "vendored"
    assert (work.path / "a.txt.orig").read_text() == "backup"


def test_step_runs_in_its_folder_and_may_commit(fork):
    fork.commit("module", {"tools/go.mod": "x"})
    fork.configure(steps(tools="touch go.sum; git add go.sum; git commit -qm 'DROP: own'") + 'dir = "tools"')
    fork.apply()
    assert fork.subjects()[-1] == "DROP: own"
    assert "tools/go.sum" in fork.files("new")


def test_a_file_that_the_fork_commits_against_an_ignore_rule_is_committed_again(repo):
    repo.share({".gitignore": "*.gen\n"})
    repo.write({"api.gen": "old\n"})
    repo.git("add", "--force", "api.gen")
    repo.commit("UPSTREAM: <drop>: generate")
    repo.release()
    repo.configure('[[rebase.regenerate]]\nname = "generate"\nrun = "echo new > api.gen; touch scratch.gen"\n')
    repo.apply()
    assert (repo.show("new", "api.gen"), "scratch.gen" in repo.files("new")) == ("new\n", False)
