"""Folding fixups into their targets."""

import pytest

from kfork import rebase
from support.repos import AUTHOR, fates, patch_of, resolve

TARGET = "UPSTREAM: <carry>: add clusters"


@pytest.mark.parametrize(
    "subject",
    [
        f"fixup! {TARGET}",
        "fixup! add clusters",
        "FIXUP: add clusters",
        "fixup! UPSTREAM: <carry>: add",
        "fixup {id}",
        "fixup 0123abcd add clusters",
    ],
)
def test_named_fixup_folds_past_other_patches(repo, subject):
    target = repo.edit(TARGET, "a.txt", {2: "clusters"})
    other = repo.edit("other", "a.txt", {20: "other"})
    fixup = repo.edit(subject.format(id=target[:9]), "a.txt", {2: "more clusters"})
    repo.release()
    report = repo.apply()
    assert list(fates(report).items()) == [(target, "clean"), (fixup, "squash"), (other, "clean")]
    assert repo.subjects() == [TARGET, "other"]
    assert repo.message("new^") == TARGET + "\n"
    assert repo.line("new^", "a.txt", 2) == "more clusters"
    assert patch_of(report, target).new_commit == patch_of(report, fixup).new_commit == repo.id("new^")


def test_folding_does_not_depend_on_the_attributes_of_the_checkout(repo):
    repo.edit(TARGET, "a.txt", {2: "clusters"})
    repo.edit("other", "a.txt", {20: "other"})
    fixup = repo.edit(f"fixup! {TARGET}", "a.txt", {2: "more clusters"})
    repo.release()
    repo.write({".gitattributes": "a.txt -merge\n"})
    assert fates(repo.plan())[fixup] == "squash"


def test_folding_keeps_the_fixups_words_trailers_and_author(repo):
    repo.edit(f"{TARGET}\n\nWhy.\n\nSigned-off-by: {AUTHOR}", "a.txt", {2: "clusters"})
    other = "Other <other@example.com>"
    repo.edit(
        f"UPSTREAM: <squash>: more memory\n\nIt ran out.\n\nSigned-off-by: {other}", "a.txt", {9: "x"}, author=other
    )
    repo.release()
    repo.apply()
    assert repo.message("new") == (
        f"{TARGET}\n\nWhy.\n\nmore memory\n\nIt ran out.\n\n"
        f"Signed-off-by: {AUTHOR}\nSigned-off-by: {other}\nCo-authored-by: {other}\n"
    )
    assert repo.git("log", "-1", "--format=%an <%ae>", "new") == AUTHOR


def test_amend_replaces_the_message(repo):
    repo.edit(TARGET, "a.txt", {2: "clusters"})
    repo.commit(f"amend! {TARGET}\n\nUPSTREAM: <carry>: better words")
    repo.release()
    repo.apply()
    assert repo.subjects() == ["UPSTREAM: <carry>: better words"]


@pytest.mark.parametrize("subject", ["SQUASH: tidy up", "fixup! same title", "fixup! nothing of this name"])
def test_uncertain_target_stays_a_patch(repo, subject):
    repo.edit("same title", "a.txt", {2: "one"})
    repo.edit("same title", "a.txt", {9: "two"})
    fixup = repo.edit(subject, "a.txt", {20: "three"})
    repo.release()
    patch = patch_of(repo.plan(), fixup)
    assert (patch.action, patch.notes) == ("pick", ("Not folded: its target is not certain.",))


@pytest.mark.parametrize("line", ["builds on it", "a.txt line 20"])
def test_fixup_that_depends_on_a_later_patch_stays_in_place(repo, line):
    repo.edit(TARGET, "a.txt", {2: "clusters"})
    repo.edit("later", "a.txt", {20: "later", 27: "later"})
    fixup = repo.edit(f"fixup! {TARGET}", "a.txt", {20: line})
    repo.release()
    assert fates(repo.apply())[fixup] == "clean"
    assert repo.show("new", "a.txt") == repo.show("fork", "a.txt")


def test_fixup_goes_with_a_tagged_drop_but_outlives_a_backport(repo):
    repo.commit("UPSTREAM: <drop>: vendor", {"vendor": "1"})
    of_drop = repo.commit("fixup! UPSTREAM: <drop>: vendor", {"vendor": "2"})
    repo.edit("UPSTREAM: 7: fix", "a.txt", {2: "fix"})
    of_backport = repo.edit("fixup! UPSTREAM: 7: fix", "a.txt", {20: "only the fork needs this"})
    with repo.upstream():
        repo.edit("fix (#7)", "a.txt", {2: "fix"})
    found = fates(repo.plan())
    assert (found[of_drop], found[of_backport]) == ("tagged", "clean")


def test_fixup_of_a_skipped_patch_never_joins_another_commit(conflicted):
    conflicted.commit("fixup! UPSTREAM: <carry>: clash", {"new": "x"})
    conflicted.apply()
    rebase.skip(conflicted.path)
    assert conflicted.subjects() == [
        "UPSTREAM: <carry>: before",
        "fixup! UPSTREAM: <carry>: clash",
        "UPSTREAM: <carry>: after",
    ]


def test_unnamed_fixup_never_hides_in_a_backport(repo):
    repo.edit("UPSTREAM: 7: fix", "a.txt", {2: "fix"})
    fixup = repo.edit("SQUASH: make it cluster aware", "a.txt", {20: "clusters"})
    repo.release()
    assert fates(repo.plan())[fixup] == "clean"


def test_fixup_never_joins_a_commit_added_by_hand(conflicted):
    conflicted.commit("fixup! UPSTREAM: <carry>: clash", {"new": "x"})
    work = resolve(conflicted.apply())
    work.git("commit", "--no-edit")
    work.commit("UPSTREAM: <drop>: temporary", {"temporary": "x"})
    rebase.resume(conflicted.path)
    assert conflicted.subjects()[2:4] == ["UPSTREAM: <drop>: temporary", "fixup! UPSTREAM: <carry>: clash"]


def test_an_amend_that_turns_a_drop_into_a_carry_is_obeyed(repo):
    repo.commit("UPSTREAM: <drop>: x", {"x": "x"})
    repo.commit("amend! UPSTREAM: <drop>: x\n\nUPSTREAM: <carry>: x")
    repo.release()
    assert (repo.apply().status, repo.subjects(), repo.show("new", "x")) == ("finished", ["UPSTREAM: <carry>: x"], "x")
