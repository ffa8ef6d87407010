"""`rebase undo`, and folding a `fixup!` that is committed at a stop."""

import itertools
import json
import os
import shutil

import pytest

from kfork import rebase
from kfork.core.errors import KforkError, Refusal
from support.killing import killed_at
from support.repos import Repo, fates, resolve

CARRY = "UPSTREAM: <carry>: "


@pytest.fixture
def twice(repo):
    """A fork whose patches `first` and `second` conflict, in a.txt and b.txt, between two that do not."""
    repo.commit(f"{CARRY}early", {"early.txt": "early\n"})
    repo.edit(f"{CARRY}first", "a.txt", {5: "fork a"})
    repo.edit(f"{CARRY}second", "b.txt", {5: "fork b"})
    repo.edit(f"{CARRY}late", "c.txt", {5: "late"})
    with repo.upstream():
        repo.commit("both", {name: repo.edited(name, {5: "upstream"}) for name in ("a.txt", "b.txt")})
    return repo


def answer(repo, stop, name, line):
    """Resolve the conflict in line 5 of a file, and return the worktree."""
    lines = repo.show("v1.1.0", name).splitlines(keepends=True)
    return resolve(stop, name, "".join([*lines[:4], f"{line}\n", *lines[5:]]))


def go_on(repo, stop, name, line):
    answer(repo, stop, name, line)
    return rebase.resume(repo.path)


def finished(repo, **options):
    return go_on(repo, go_on(repo, repo.apply(**options), "a.txt", "wrong"), "b.txt", "both b")


def title(stop):
    return stop.stopped_at.subject.removeprefix(CARRY)


def codes(result):
    return [note.code for note in (*result.typed_notes, *(note for one in result.patches for note in one.typed_notes))]


def is_kept(repo, text):
    """Return whether a ref still leads to a file with this text once git has pruned all else."""
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")
    return bool(repo.git("log", "--glob=refs/kfork/undone/*", "--format=%h", f"-S{text}"))


@pytest.mark.parametrize("merge", [False, True])
def test_a_corrected_answer_replaces_the_recorded_one(twice, merge):
    first = twice.apply(merge=merge)
    go_on(twice, first, "a.txt", "wrong")
    back = rebase.undo(twice.path)
    assert (back.status, title(back), back.tip) == ("conflict", "first", first.tip)
    assert "<<<<<<<" in (back.worktree / "a.txt").read_text()
    assert go_on(twice, go_on(twice, back, "a.txt", "right"), "b.txt", "both b").status == "finished"
    assert twice.apply(to="again").status == "finished"
    assert [twice.line(branch, "a.txt", 5) for branch in ("new", "again")] == ["right", "right"]
    assert len(rebase.resolutions(twice.path)) == 2
    assert is_kept(twice, "wrong")


def test_an_answer_that_was_taken_back_is_not_replayed_after_an_abort(twice):
    twice.git("config", "rerere.enabled", "true")
    go_on(twice, twice.apply(), "a.txt", "wrong")
    assert "wrong" not in (rebase.undo(twice.path).worktree / "a.txt").read_text()
    rebase.abort(twice.path)
    again = twice.apply()
    assert (title(again), "wrong" in (again.worktree / "a.txt").read_text()) == ("first", False)


@pytest.mark.parametrize("recorded", [True, False])
@pytest.mark.parametrize("steps", [["first"], [None, None]])
def test_after_the_end_later_answers_are_used_again(twice, steps, recorded):
    old = finished(twice, recorded=recorded).tip
    for name in steps:
        back = rebase.undo(twice.path, to=name)
    assert (title(back), twice.id("new")) == ("first", old)
    result = go_on(twice, back, "a.txt", "right")
    assert (result.status, result.proof.holds, twice.id("new")) == ("finished", True, result.tip)
    assert [twice.line("new", name, 5) for name in ("a.txt", "b.txt", "c.txt")] == ["right", "both b", "late"]
    assert twice.id("new~3") == twice.id(f"{old}~3")
    assert twice.git("worktree", "list").count("\n") == 0


@pytest.mark.parametrize("way", ["by name", "after typing"])
def test_an_answer_that_was_taken_back_stays_so_when_going_further_back(twice, way):
    finished(twice)
    stop = rebase.undo(twice.path)
    if way == "after typing":
        answer(twice, stop, "b.txt", "better b")
    back = rebase.undo(twice.path, to="first" if way == "by name" else None)
    assert title(go_on(twice, back, "a.txt", "right")) == "second"


def test_an_abort_leaves_the_finished_branch_as_it_was(twice):
    old = finished(twice).tip
    rebase.undo(twice.path)
    rebase.abort(twice.path)
    assert twice.id("new") == old
    assert title(rebase.undo(twice.path)) == "second"


def test_a_later_answer_that_no_longer_fits_is_asked_again(repo):
    repo.edit(f"{CARRY}first", "a.txt", {5: "one"})
    repo.edit(f"{CARRY}second", "a.txt", {5: "two"})
    with repo.upstream():
        repo.edit("change", "a.txt", {5: "upstream"})
    go_on(repo, go_on(repo, repo.apply(), "a.txt", "wrong"), "a.txt", "built on the wrong one")
    again = go_on(repo, rebase.undo(repo.path, to="first"), "a.txt", "right")
    assert (again.status, title(again), "answer-unused" in codes(again)) == ("conflict", "second", True)
    assert is_kept(repo, "built on the wrong one")


def test_a_skip_is_taken_back_and_a_later_one_stands_with_its_reason(twice):
    twice.apply()
    rebase.skip(twice.path)
    rebase.skip(twice.path, reason="obsolete")
    result = go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right")
    assert list(fates(result).values()) == ["clean", "resolved", "requested", "clean"]
    assert result.patches[2].evidence.endswith("obsolete")
    assert sorted(record.skipped for record in rebase.resolutions(twice.path)) == [False, True]


def test_an_answer_of_an_earlier_rebase_can_be_corrected(twice):
    finished(twice)
    assert twice.apply(to="again").status == "finished"
    with pytest.raises(Refusal) as refused:
        rebase.undo(twice.path)
    assert refused.value.code == "nothing-to-undo"
    go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right")
    assert twice.apply(to="third").status == "finished"
    assert [twice.line(branch, "a.txt", 5) for branch in ("new", "again", "third")] == ["wrong", "right", "right"]


def test_a_clean_patch_can_be_edited_or_skipped_or_left(twice):
    old = finished(twice)
    back = rebase.undo(twice.path, to=old.patches[0].new_commit[:8])
    assert (back.status, title(back)) == ("editing", "early")
    assert rebase.resume(twice.path).tip == old.tip

    resolve(rebase.undo(twice.path, to=old.patches[0].commit), "early.txt", "edited\n")
    result = rebase.resume(twice.path)
    assert (result.status, result.patches[0].by_hand) == ("finished", ("early.txt",))
    assert (twice.show("new~3", "early.txt"), twice.line("new", "b.txt", 5)) == ("edited\n", "both b")

    rebase.undo(twice.path, to="late")
    assert rebase.skip(twice.path).status == "finished"
    go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right")
    assert (twice.show("new", "early.txt"), twice.line("new", "c.txt", 5)) == ("edited\n", "c.txt line 5")


def test_commits_can_be_added_at_a_dropped_patch(repo):
    dropped = repo.commit("UPSTREAM: <drop>: old", {"old.txt": "old\n"})
    repo.edit(f"{CARRY}kept", "a.txt", {5: "kept"})
    repo.release()
    repo.apply()
    Repo(rebase.undo(repo.path, to=dropped).worktree).git("cherry-pick", dropped)
    assert rebase.resume(repo.path).status == "finished"
    rebase.undo(repo.path, to="kept")
    rebase.resume(repo.path)
    assert repo.subjects() == ["UPSTREAM: <drop>: old", f"{CARRY}kept"]


def test_what_was_typed_at_the_present_stop_is_kept(twice):
    second = go_on(twice, twice.apply(), "a.txt", "wrong")
    Repo(second.worktree).write({"b.txt": "half done\n", "notes.txt": "a thought\n"})
    assert "unfinished-work-kept" in codes(rebase.undo(twice.path))
    assert (is_kept(twice, "half done"), is_kept(twice, "a thought")) == (True, True)


def test_commits_by_hand_are_carried_from_later_stops_and_from_the_branch(twice):
    work = answer(twice, go_on(twice, twice.apply(), "a.txt", "wrong"), "b.txt", "both b")
    work.git("commit", "--message", f"{CARRY}second, reworded")
    work.commit("added at the stop", {"extra.txt": "extra\n"})
    rebase.resume(twice.path)
    with twice.on("new"):
        twice.commit("added afterwards", {"after.txt": "after\n"})
    subjects = twice.subjects()
    twice.git("gc", "--quiet", "--prune=now")
    assert go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right").status == "finished"
    assert twice.subjects() == subjects
    assert [twice.line("new", name, 5) for name in ("a.txt", "b.txt")] == ["right", "both b"]
    assert title(rebase.undo(twice.path)) == "second"


@pytest.mark.parametrize("way", ["mend", "accept"])
def test_a_commit_by_hand_that_no_longer_applies_stops_the_rebase(twice, way):
    finished(twice)
    with twice.on("new"):
        twice.edit("polish", "a.txt", {5: "polished"})
    stop = go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right")
    (difference,) = stop.proof.differences
    assert (stop.status, difference.kind, difference.lines) == ("unproven", "own-commit", ("-polished", "+wrong"))
    assert rebase.resume(twice.path).status == "unproven"
    if way == "mend":
        Repo(stop.worktree).edit("polish again", "a.txt", {5: "right, polished"})
    result = rebase.resume(twice.path) if way == "mend" else rebase.skip(twice.path, reason="not needed")
    assert result.status == "finished"
    assert is_kept(twice, "polished")


def test_a_fix_at_a_failed_command_is_taken_back_or_used_again(twice):
    stop = finished(twice, command="test -e fix.txt")
    Repo(stop.worktree).commit("fix", {"fix.txt": "bad fix\n"})
    rebase.resume(twice.path)
    back = rebase.undo(twice.path)
    assert (back.status, (back.worktree / "fix.txt").exists()) == ("exec-failed", False)
    Repo(back.worktree).commit("better fix", {"fix.txt": "good fix\n"})
    rebase.resume(twice.path)
    result = go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right")
    assert (result.status, result.built, twice.subjects()[-2:]) == ("finished", True, [f"{CARRY}late", "better fix"])


def test_an_accepted_failure_is_asked_again_for_other_files(twice):
    finished(twice, command="false")
    rebase.skip(twice.path)
    assert go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "wrong").status == "finished"
    assert go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right").status == "exec-failed"


def test_a_step_runs_again_only_on_other_files(twice, tmp_path):
    twice.configure(f'[[rebase.regenerate]]\nname = "copy"\nrun = "cp a.txt a.gen; echo >>{tmp_path}/runs"\n')
    finished(twice)
    rebase.undo(twice.path, to="late")
    rebase.resume(twice.path)
    assert (tmp_path / "runs").read_text() == "\n"
    go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right")
    assert ((tmp_path / "runs").read_text(), twice.line("new", "a.gen", 5)) == ("\n\n", "right")


def test_a_resolved_fixup_is_used_again_in_its_target(repo):
    repo.edit(f"{CARRY}first", "a.txt", {5: "fork a"})
    repo.edit(f"{CARRY}target", "b.txt", {20: "target"})
    repo.edit(f"fixup! {CARRY}target", "b.txt", {5: "fork b"})
    with repo.upstream():
        repo.commit("both", {name: repo.edited(name, {5: "upstream"}) for name in ("a.txt", "b.txt")})
    stop = go_on(repo, repo.apply(), "a.txt", "wrong")
    resolve(stop, "b.txt", repo.show("fork", "b.txt").replace("fork b", "both b"))
    rebase.resume(repo.path)
    assert go_on(repo, rebase.undo(repo.path, to="first"), "a.txt", "right").status == "finished"
    assert (repo.subjects(), repo.line("new", "b.txt", 5)) == ([f"{CARRY}first", f"{CARRY}target"], "both b")


def test_a_fixup_at_a_conflict_is_folded_and_stays_so_after_an_undo(twice):
    work = answer(twice, go_on(twice, twice.apply(), "a.txt", "wrong"), "b.txt", "both b")
    work.git("commit", "--no-edit")
    work.commit(f"fixup! {CARRY}early", {"early.txt": "fixed\n"})
    result = rebase.resume(twice.path)
    for _ in range(2):
        assert (result.status, len(twice.subjects()), twice.show("new~3", "early.txt")) == ("finished", 4, "fixed\n")
        assert [patch.new_commit for patch in result.patches] == [twice.id(f"new~{n}") for n in (3, 2, 1, 0)]
        result = go_on(twice, rebase.undo(twice.path, to="first"), "a.txt", "right")
    assert len(rebase.resolutions(twice.path)) == 2


def test_a_fixup_may_name_a_later_patch_or_a_commit_by_hand(twice):
    work = answer(twice, twice.apply(), "a.txt", "both a")
    work.git("commit", "--no-edit")
    work.commit("by hand", {"hand.txt": "first try\n"})
    work.commit("fixup! by hand", {"hand.txt": "fixed\n"})
    work.commit(f"fixup! {CARRY}late", {"late.txt": "for the last patch\n"})
    result = go_on(twice, rebase.resume(twice.path), "b.txt", "both b")
    assert twice.subjects() == [f"{CARRY}early", f"{CARRY}first", "by hand", f"{CARRY}second", f"{CARRY}late"]
    assert (twice.show("new~2", "hand.txt"), "late.txt" in twice.files("new~1"), result.notes) == ("fixed\n", False, ())


def test_the_other_commits_of_an_undone_stop_stay_until_one_is_named(twice):
    work = answer(twice, twice.apply(), "a.txt", "wrong")
    work.git("commit", "--no-edit")
    for name in ("wanted", "unwanted"):
        work.commit(name, {name: f"{name}\n"})
    go_on(twice, rebase.resume(twice.path), "b.txt", "both b")
    back = rebase.undo(twice.path, to="first")
    assert "commits-stay" in codes(back)
    go_on(twice, back, "a.txt", "right")
    assert twice.subjects()[-2:] == ["wanted", "unwanted"]
    assert rebase.undo(twice.path, to="new").status == "editing"
    assert (rebase.resume(twice.path).status, twice.subjects()[-2:]) == ("finished", [f"{CARRY}late", "wanted"])
    assert is_kept(twice, "unwanted")


def test_a_fixup_at_a_failed_step_is_folded(twice):
    twice.configure('[[rebase.regenerate]]\nname = "check"\nrun = "grep fixed early.txt"\n')
    Repo(finished(twice).worktree).commit(f"fixup! {CARRY}early", {"early.txt": "fixed\n"})
    assert rebase.resume(twice.path).status == "finished"
    assert (len(twice.subjects()), twice.show("new~3", "early.txt")) == (4, "fixed\n")


@pytest.mark.parametrize(
    ("name", "code"),
    [("nothing like it", "undo-patch-unknown"), ("carry", "undo-patch-ambiguous"), ("late", "undo-patch-not-reached")],
)
def test_a_name_that_is_no_use_changes_nothing(twice, name, code):
    go_on(twice, twice.apply(), "a.txt", "wrong")
    before = twice.observable()
    with pytest.raises(KforkError) as raised:
        rebase.undo(twice.path, to=name)
    assert (raised.value.code, twice.observable()) == (code, before)


def test_a_branch_that_is_in_use_or_has_changed_is_never_moved(twice):
    finished(twice)
    with twice.on("new"), pytest.raises(Refusal) as refused:
        rebase.undo(twice.path)
    assert refused.value.code == "branch-checked-out"
    answer(twice, rebase.undo(twice.path), "b.txt", "other b")
    with twice.on("new"):
        own = twice.commit("meanwhile", {"own.txt": "own\n"})
    with pytest.raises(Refusal) as refused:
        rebase.resume(twice.path)
    assert (refused.value.code, twice.id("new")) == ("branch-taken", own)
    twice.git("branch", "--move", "new", "mine")
    assert rebase.resume(twice.path).status == "finished"
    twice.git("branch", "--force", "new", "new~1")
    with pytest.raises(Refusal) as refused:
        rebase.undo(twice.path)
    assert refused.value.code == "finished-branch-rewritten"


def test_a_rebase_with_no_journal_is_refused(twice):
    go_on(twice, twice.apply(), "a.txt", "wrong")
    path = twice.path / ".git/kfork/rebase.json"
    path.write_text(json.dumps({key: one for key, one in json.loads(path.read_text()).items() if key != "journal"}))
    with pytest.raises(Refusal) as refused:
        rebase.undo(twice.path)
    assert refused.value.code == "no-journal"


def test_ones_own_replace_stops_the_rebase_once_it_no_longer_applies(twice):
    def module(version, rest=""):
        return {"go.mod": f"module m\n\nrequire example.com/x {version}\n\ngo 1.22\n{rest}"}

    def resolve_with(stop, version):
        answer(twice, stop, "a.txt", "right")
        Repo(stop.worktree).write(module(version))
        Repo(stop.worktree).git("add", "--all")
        return rebase.resume(twice.path)

    go_on(twice, resolve_with(twice.apply(), "v1.0.0"), "b.txt", "both b")
    with twice.on("new"):
        twice.commit("patch x", module("v1.0.0", "\nreplace example.com/x v1.0.0 => ./x\n"))
    stop = resolve_with(rebase.undo(twice.path, to="first"), "v1.1.0")
    assert [(found.path, found.kind) for found in stop.proof.differences] == [("go.mod", "own-commit")]


def test_a_killed_undo_is_finished_by_running_it_again(twice, tmp_path):
    finished(twice)
    saved = shutil.copytree(twice.path, tmp_path / "saved")
    (tmp_path / "scratch").mkdir()
    for step in itertools.count(0, int(os.environ.get("KFORK_TEST_STRIDE", 5))):
        was_killed = killed_at(step, lambda: rebase.undo(twice.path), tmp_path / "scratch")
        status = rebase.status(twice.path)
        back = status if status and status.status == "conflict" else rebase.undo(twice.path)
        assert title(back) == "second", step
        assert go_on(twice, back, "b.txt", "right").status == "finished"
        assert [twice.line("new", name, 5) for name in ("a.txt", "b.txt")] == ["wrong", "right"]
        if not was_killed:
            break
        shutil.rmtree(twice.path)
        shutil.copytree(saved, twice.path)
