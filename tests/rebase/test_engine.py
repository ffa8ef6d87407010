"""The engine by itself: any operation, its phases, its rules, and what an abort or a second run does."""

from types import SimpleNamespace

import pytest

from kfork import rebase, release
from kfork.core import KforkError
from kfork.core.config import RebaseSettings, RegenerationStep
from kfork.core.git import Repository
from kfork.core.notes import NoteTemplate
from kfork.rebase import Operation, Patch, Plan, Ref
from kfork.rebase.conflicts import resolve as resolving
from kfork.rebase.conflicts.resolver import Resolved
from kfork.rebase.engine import Finishing, Options, Session, Slot
from kfork.rebase.engine.store import StateStore
from support.command import kfork
from support.repos import fates, resolve, rules

SLOT = Slot(name="transplant", start_command="tool start", folder="transplant", refs="refs/kfork/transplant")
OPERATION = Operation(
    name="transplant", command="tool ", worktree_suffix="work", generated_prefix="gen:", makes_empty_branch=True
)


def start(repo, opened):
    """Start an operation that kfork does not have, on the last three commits."""
    commits = repo.git("rev-list", "--reverse", "v1.0.0..fork").split()
    plan = Plan(
        branch=Ref("fork", commits[-1]),
        onto=Ref("v1.1.0", repo.id("v1.1.0")),
        fork=None,
        upstream_range=(repo.id("v1.1.0"),),
        patches=tuple(Patch(commit, "subject") for commit in commits),
    )
    session = Session(opened, SLOT, repo.path)
    settings = RebaseSettings(regenerate=(RegenerationStep("stamp", "touch stamp"),))
    return session, session.start(OPERATION, plan, Options(to="new", signoff=False, sign=False), settings)


def test_an_operation_of_any_name_stops_and_finishes_in_its_own_words(conflicted):
    with Repository(conflicted.path) as opened:
        session, stopped = start(conflicted, opened)
        assert (stopped.status, stopped.worktree.name, rebase.status(conflicted.path)) == (
            "conflict",
            "repo-work",
            None,
        )
        with pytest.raises(KforkError) as raised:
            session.resume()
        assert "`tool continue`" in raised.value.hint
        resolve(stopped)
        assert session.resume().status == "finished"
    assert conflicted.subjects()[-1] == "gen: stamp"
    assert conflicted.git("reflog", "--format=%gs", "new") == "kfork: transplant fork onto v1.1.0"
    assert conflicted.git("for-each-ref", SLOT.refs) == ""


def test_a_phase_that_may_not_follow_is_not_stored(conflicted):
    with Repository(conflicted.path) as opened:
        session, _ = start(conflicted, opened)
        with pytest.raises(ValueError, match="Finishing can't follow Conflict"):
            StateStore(opened, SLOT).transition(session.current(), Finishing())
        assert session.status().status == "conflict"


def test_a_new_rule_runs_once_it_is_in_the_list_and_is_not_taken_on_trust(conflicted, monkeypatch):
    took = NoteTemplate("took-the-patch", "took the patch's side")

    def take_theirs(pick):
        return [Resolved(path, stages.theirs, took()) for path, stages in pick.edited_files()]

    monkeypatch.setattr(resolving, "RULES", (*resolving.RULES, SimpleNamespace(NAME="theirs", resolve=take_theirs)))
    result = conflicted.apply()
    assert (result.status, rules(result)) == ("unproven", {"a.txt": "theirs"})
    assert conflicted.line(result.tip, "a.txt", 5) == "fork"


@pytest.fixture
def two_conflicts(repo):
    patches = [repo.edit(f"UPSTREAM: <carry>: {name}", name, {5: "fork"}) for name in ("a.txt", "b.txt")]
    with repo.upstream():
        repo.commit("clash", {name: repo.edited(name, {5: "upstream"}) for name in ("a.txt", "b.txt")})
    return patches


def test_abort_takes_back_a_skip(repo, two_conflicts):
    repo.apply()
    rebase.skip(repo.path)
    rebase.abort(repo.path)
    assert list(fates(repo.plan()).values()) == ["conflict", "conflict"]
    assert repo.git("for-each-ref", "refs/kfork") == ""


def test_an_aborted_skip_does_not_replace_the_resolution_recorded_before(repo, two_conflicts):
    resolve(repo.apply())
    rebase.resume(repo.path)
    (record,) = rebase.resolutions(repo.path)
    kept = [note for note in rebase.abort(repo.path).typed_notes if note.code == "resolutions-kept"]
    assert [note.fields["ids"] for note in kept] == [[record.id]]
    repo.apply(recorded=False)
    rebase.skip(repo.path)
    rebase.abort(repo.path)
    assert list(fates(repo.plan()).values()) == ["resolved", "conflict"]


def test_a_skip_survives_git_gc_and_is_recorded_when_the_rebase_finishes(repo, two_conflicts):
    repo.apply()
    stopped = rebase.skip(repo.path)
    repo.git("gc", "--prune=now")
    resolve(stopped, "b.txt")
    rebase.resume(repo.path)
    assert list(fates(repo.plan()).values()) == ["requested", "resolved"]


def test_a_skip_does_not_replace_a_resolution_that_was_recorded_while_it_waited(repo, two_conflicts, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-01-01T00:00:00Z")
    repo.apply()
    rebase.skip(repo.path)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2024-01-02T00:00:00Z")
    (backport,) = release.backport(repo.path, two_conflicts[:1], to=["upstream"])
    resolve(backport.report)
    release.resume_backports(repo.path)
    assert rebase.skip(repo.path).status == "finished"
    assert list(fates(repo.plan()).values()) == ["resolved", "requested"]


def test_apply_again_reports_the_finished_rebase_and_changes_nothing(repo):
    repo.commit("patch", {"one": "x"})
    repo.release()
    first = repo.apply()
    before = repo.observable()
    again = repo.apply()
    assert (again.status, again.tip, again.patches) == ("finished", first.tip, first.patches)
    assert [note.code for note in again.typed_notes] == ["rebase-made-earlier"]
    assert repo.observable() == before


def test_apply_again_still_says_what_was_left_out(repo):
    repo.commit("patch", {"broken": "x"})
    repo.release()
    repo.apply(command="test ! -e broken")
    rebase.skip(repo.path)
    assert "exec-failure-accepted" in [note.code for note in repo.apply(command="test ! -e broken").typed_notes]


@pytest.mark.parametrize(
    ("change", "options"),
    [
        (lambda repo: repo.commit("another patch", {"two": "x"}), {}),
        (lambda repo: repo.git("branch", "--force", "new", "v1.1.0"), {}),
        (lambda repo: repo.configure('[[rebase.override]]\nsubject = "patch"\naction = "drop"\nreason = "no"\n'), {}),
        (lambda repo: repo.release("v1.2.0"), {"onto": "v1.2.0"}),
        (lambda repo: repo.git("config", "format.signOff", "true"), {}),
        (lambda repo: None, {"command": "true"}),
        (lambda repo: None, {"recorded": False}),
        (lambda repo: None, {"old_base": "fork"}),
    ],
)
def test_apply_with_any_other_input_does_not_pass_the_old_result_off_as_its_own(repo, change, options):
    repo.commit("patch", {"one": "x"})
    repo.release()
    repo.apply()
    change(repo)
    with pytest.raises(KforkError) as raised:
        repo.apply(**options)
    assert raised.value.code == "branch-exists"


def test_of_several_commands_the_one_that_fails_is_named_and_bisected(repo):
    repo.commit("breaks the last command", {"late": "x"})
    culprit = repo.commit("breaks the second", {"broken": "x"})
    repo.commit("harmless", {"other": "x"})
    repo.release()
    stopped = repo.apply(command=["touch built", "test -e built -a ! -e broken", "test ! -e late"])
    assert stopped.typed_failure.fields["name"] == "test -e built -a ! -e broken"
    assert [patch.commit for patch in stopped.patches if patch.new_commit == stopped.broken_by] == [culprit]


def test_a_command_that_is_given_twice_is_bisected_with_all_that_comes_before_its_failure(repo):
    culprit = repo.commit("breaks what is generated", {"input": "x"})
    repo.commit("harmless", {"other": "x"})
    repo.release()
    stopped = repo.apply(command=["test ! -e output", "cp input output || true", "test ! -e output"])
    assert [patch.commit for patch in stopped.patches if patch.new_commit == stopped.broken_by] == [culprit]


def test_the_base_is_not_blamed_for_what_only_a_step_broke(repo):
    repo.release()
    repo.configure('[[rebase.regenerate]]\nname = "generate"\nrun = "touch broken"\n')
    stopped = repo.apply(command="test ! -e broken")
    assert stopped.broken_by == stopped.steps[0].commit


@pytest.fixture
def damaged_backport(conflicted):
    """A stopped rebase, and two stopped backports. Return the worktree of the one whose state is damaged."""
    fix = conflicted.id("fork~1")
    for name in ("release-1", "release-2"):
        conflicted.git("branch", name, "v1.1.0")
    conflicted.apply()
    (damaged,) = release.backport(conflicted.path, [fix], to=["release-1"])
    (path,) = conflicted.path.glob(".git/kfork/backports/*/rebase.json")
    path.write_text("{")
    release.backport(conflicted.path, [fix], to=["release-2"])
    return damaged.report.worktree


def test_a_damaged_backport_holds_up_no_other_operation(conflicted, damaged_backport):
    assert kfork(conflicted.path, "rebase", "abort", "--format=json").json["status"] == "aborted"
    (aborted,) = release.resume_backports(conflicted.path, "abort", to=["release-2"])
    assert aborted.outcome == "aborted"


def test_a_command_that_may_be_meant_for_a_damaged_backport_says_so(conflicted, damaged_backport):
    for folder, command in (
        (damaged_backport, ("rebase", "abort")),
        (conflicted.path, ("backport", "--abort")),
        (conflicted.path, ("backport", "--abort", "--to=release-1")),
    ):
        ran = kfork(folder, *command, "--format=json")
        assert (ran.code, ran.json["error"]["code"]) == (2, "state-damaged")
    assert rebase.status(conflicted.path).status == "conflict"


def test_a_step_is_taken_from_a_kfork_toml_that_is_made_at_the_stop(repo):
    generated = "// Code generated by gen. DO NOT EDIT.\n\npackage p\n\nconst V = {}\n"
    repo.diverge(*({"zz.go": generated.format(value)} for value in (1, 2, 3)))
    assert repo.apply().status == "needs-regeneration"
    repo.configure('[[rebase.regenerate]]\nname = "generate"\nrun = "sed s/2/3/ zz.go >new && mv new zz.go"\n')
    assert rebase.resume(repo.path).status == "finished"
    assert repo.show("new", "zz.go") == generated.format(3)
