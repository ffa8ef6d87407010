"""Dropping a backport must never let a later patch undo upstream's fix."""

import pytest

from kfork.rebase.planning import planner
from support.repos import fates, numbered, patch_of

FIX, UNFIX = {10: "fix"}, {10: "a.txt line 10"}


@pytest.fixture
def fixed(repo):
    with repo.upstream():
        repo.edit("fix it (#7)", "a.txt", FIX)
        repo.edit("more", "a.txt", {28: "upstream"})
    return repo


def test_backport_bump_backport(fixed):
    first = fixed.edit("UPSTREAM: 7: fix it", "a.txt", FIX)
    bump = fixed.edit("bump(*)", "a.txt", UNFIX)
    again = fixed.edit("UPSTREAM: 7: fix it", "a.txt", FIX)
    assert fates(fixed.apply()) == {first: "upstream", bump: "reverted", again: "upstream"}
    assert fixed.id("new") == fixed.id("v1.1.0")


@pytest.mark.parametrize("subject", ["UPSTREAM: 7: fix it", "untagged backport", "UPSTREAM: <drop>: until 1.1"])
@pytest.mark.parametrize("also", ["a.txt", "b.txt"])
def test_bump_that_does_more_keeps_the_rest(fixed, subject, also):
    fixed.edit(subject, "a.txt", FIX)
    fixed.write({"a.txt": fixed.edited("a.txt", UNFIX)})
    bump = fixed.edit("bump(*)", also, {20: "bumped"})
    report = fixed.apply()
    assert fates(report)[bump] == "resolved"
    assert "a.txt" in patch_of(report, bump).notes[0]
    assert (fixed.line("new", "a.txt", 10), fixed.line("new", also, 20)) == ("fix", "bumped")


def test_undo_after_a_carry_in_the_same_file(fixed):
    fixed.edit("UPSTREAM: 7: fix it", "a.txt", FIX)
    fixed.edit("carry", "a.txt", {2: "carry"})
    bump = fixed.edit("bump(*)", "a.txt", UNFIX)
    assert fates(fixed.apply())[bump] == "reverted"
    assert (fixed.line("new", "a.txt", 10), fixed.line("new", "a.txt", 2)) == ("fix", "carry")


def test_undo_of_two_stacked_backports(fixed):
    with fixed.upstream("v1.2.0"):
        fixed.edit("fix it better (#8)", "a.txt", {10: "better"})
    fixed.edit("carry", "a.txt", {2: "carry"})
    fixed.edit("UPSTREAM: 7: fix it", "a.txt", FIX)
    fixed.edit("UPSTREAM: 8: fix it better", "a.txt", {10: "better"})
    fixed.edit("bump(*)", "a.txt", UNFIX)
    fixed.apply("v1.2.0")
    assert fixed.line("new", "a.txt", 10) == "better"


def test_undo_tangled_with_an_edit_stops_for_a_person(fixed):
    fixed.edit("UPSTREAM: 7: fix it", "a.txt", FIX)
    bump = fixed.edit("bump(*)", "a.txt", UNFIX | {11: "bumped"})
    report = fixed.apply()
    assert report.stopped_at.commit == bump
    assert "<<<<<<< HEAD\nfix\n" in (report.worktree / "a.txt").read_text()


def test_undo_in_a_file_that_upstream_moved(fixed):
    with fixed.upstream("v1.2.0"):
        fixed.git("mv", "a.txt", "moved.txt")
        fixed.commit("move it")
    fixed.edit("UPSTREAM: 7: fix it", "a.txt", FIX)
    fixed.edit("bump(*)", "a.txt", UNFIX | {20: "bumped"})
    fixed.apply("v1.2.0")
    assert (fixed.line("new", "moved.txt", 10), fixed.line("new", "moved.txt", 20)) == ("fix", "bumped")


def test_undo_of_an_added_binary_file(repo):
    with repo.upstream():
        repo.commit("add it (#7)", {"blob": b"\0fix"})
    repo.commit("UPSTREAM: 7: add it", {"blob": b"\0fix"})
    repo.commit("bump(*)", {"blob": None, "other": "x"})
    repo.apply()
    assert {"blob", "other"} <= set(repo.files("new"))


@pytest.mark.parametrize("fix", ["fix", "a.txt line 10\ninserted"])
def test_carry_that_builds_on_a_backport_applies(repo, fix):
    with repo.upstream():
        repo.edit("fix it (#7)", "a.txt", {10: fix})
    repo.edit("UPSTREAM: 7: fix it", "a.txt", {10: fix})
    line = 10 + fix.count("\n")
    carry = repo.edit("carry", "a.txt", {line: "per cluster"})
    assert fates(repo.apply())[carry] == "clean"
    assert repo.line("new", "a.txt", line) == "per cluster"


def test_forced_pick_undoes_the_fix_on_purpose(fixed):
    fixed.edit("UPSTREAM: 7: fix it", "a.txt", FIX)
    fixed.edit("it breaks us", "a.txt", UNFIX)
    fixed.configure('[[rebase.override]]\nsubject = "it breaks us"\naction = "pick"\nreason = "it does"')
    fixed.apply()
    assert fixed.line("new", "a.txt", 10) == "a.txt line 10"


def test_carry_and_its_revert_cancel_without_conflicts(fixed):
    carry = fixed.edit("carry", "a.txt", {10: "would conflict"})
    revert = fixed.commit('Revert "carry"', {"a.txt": numbered("a.txt")})
    assert fates(fixed.plan()) == {carry: "reverted", revert: "reverted"}


def test_change_that_returns_as_a_carry_after_a_reverted_drop_is_kept(fixed):
    fixed.edit("UPSTREAM: <drop>: try it", "a.txt", {2: "ours"})
    fixed.commit("take it out", {"a.txt": numbered("a.txt"), "other": "x"})
    fixed.edit("UPSTREAM: <carry>: do it properly", "a.txt", {2: "ours"})
    fixed.apply()
    assert fixed.line("new", "a.txt", 2) == "ours"


def test_dropped_revert_brings_the_carry_back_and_says_so(fixed):
    carry = fixed.edit("UPSTREAM: <carry>: feature", "b.txt", {2: "feature"})
    fixed.commit('UPSTREAM: <drop>: Revert "feature"', {"b.txt": numbered("b.txt")})
    assert "comes back" in patch_of(fixed.apply(), carry).notes[0]
    assert fixed.line("new", "b.txt", 2) == "feature"


def test_undo_in_a_file_that_the_fork_moved(fixed):
    fixed.edit("UPSTREAM: 7: fix it", "a.txt", FIX)
    fixed.git("mv", "a.txt", "moved.txt")
    fixed.commit("move it")
    fixed.edit("bump(*)", "moved.txt", UNFIX | {20: "bumped"})
    fixed.apply()
    assert (fixed.line("new", "moved.txt", 10), fixed.line("new", "moved.txt", 20)) == ("fix", "bumped")


def test_undo_of_half_a_fix_stops_for_a_person(repo):
    fix = {10: "one", 11: "two", 12: "three"}
    with repo.upstream():
        repo.edit("fix it (#7)", "a.txt", fix)
    repo.edit("UPSTREAM: 7: fix it", "a.txt", fix)
    half = repo.edit("bump(*)", "a.txt", UNFIX)
    assert fates(repo.plan())[half] == "conflict"


def test_undo_of_a_deletion_or_a_mode_with_edits(repo):
    def fix(subject):
        (repo.path / "a.txt").chmod(0o755)
        repo.commit(subject, {"b.txt": None})

    with repo.upstream():
        fix("fix it (#7)")
    fix("UPSTREAM: 7: fix it")
    (repo.path / "a.txt").chmod(0o644)
    repo.edit("bump a", "a.txt", {20: "bumped"})
    restores = repo.commit("bump b", {"b.txt": numbered("b.txt") + "bumped\n"})
    report = repo.apply()
    assert repo.git("ls-tree", report.tip, "a.txt").startswith("100755")
    assert report.stopped_at.commit == restores


def test_carry_that_moves_a_backports_line_and_file_applies(repo):
    def fix(subject):
        repo.commit(subject, {"a.txt": repo.edited("a.txt", {10: "a.txt line 10\nfix"}), "added": numbered("added")})

    with repo.upstream():
        fix("fix it (#7)")
    fix("UPSTREAM: 7: fix it")
    repo.git("mv", "added", "moved")
    repo.edit("move both", "a.txt", {11: None, 20: "fix\na.txt line 19"})
    repo.apply()
    assert repo.id("new^{tree}") == repo.id("fork^{tree}")


@pytest.mark.parametrize("subject", ["UPSTREAM: 7: fix it", "untagged backport", "UPSTREAM: <drop>: until 1.1"])
@pytest.mark.parametrize("old_base", [None, "v1.0.0"])
def test_a_revert_after_the_fork_merged_upstreams_fix_is_carried(repo, subject, old_base):
    with repo.upstream():
        repo.edit("fix it (#7)", "a.txt", FIX)
        repo.commit("more", {"more": "more"})
    repo.commit("carry", {"own": "own"})
    repo.edit(subject, "a.txt", FIX)
    repo.merge("v1.1.0", "Merge tag 'v1.1.0'")
    revert = repo.edit("it breaks us", "a.txt", UNFIX)
    with repo.upstream("v1.2.0"):
        repo.edit("more", "a.txt", {28: "upstream"})
    result = repo.apply("v1.2.0", old_base=old_base)
    assert (result.status, fates(result)[revert]) == ("finished", "clean")
    assert repo.show("new", "a.txt") == repo.edited("a.txt", {28: "upstream"})


def switch_off_on_and_off(repo, also, restoring="Revert the drop"):
    """Make a carry, a drop that undoes it and writes the files `also`, the carry's change again, and its revert."""
    carry = repo.edit("UPSTREAM: <carry>: enable the gate", "a.txt", FIX)
    repo.commit("UPSTREAM: <drop>: disable the gate for now", {"a.txt": numbered("a.txt")} | also)
    repo.edit(restoring, "a.txt", FIX)
    repo.edit("Revert the carry", "a.txt", UNFIX)
    repo.release()
    return carry


@pytest.mark.parametrize("also", [{}, {"other": "other\n"}])
@pytest.mark.parametrize("restoring", ["Revert the drop", "UPSTREAM: <drop>: enable it for now"])
def test_a_carry_that_is_reverted_after_a_dropped_revert_stays_out(repo, also, restoring):
    carry = switch_off_on_and_off(repo, also, restoring)
    result = repo.apply()
    assert (result.status, fates(result)[carry]) == ("finished", "clean" if also else "reverted")
    assert repo.id("new^{tree}") == repo.id("v1.1.0^{tree}")


def test_a_drop_does_not_excuse_a_change_that_a_later_patch_made_again(repo, monkeypatch):
    def drop_the_last_two(patches, *_):
        return [*patches[:2], *(patch.dropped("reverted") for patch in patches[2:])]

    monkeypatch.setattr(planner, "cancel_reverts", drop_the_last_two)
    switch_off_on_and_off(repo, {})
    assert repo.apply().proof.unexplained == ["a.txt"]
