"""The picks and drops that kfork.toml forces."""

import pytest

from kfork.core import KforkError
from support.repos import fates


def override(key, value, action):
    return f'[[rebase.override]]\n{key} = "{value}"\naction = "{action}"\nreason = "we say so"\n'


def test_forced_picks_and_drops(repo):
    tagged = repo.commit("UPSTREAM: <drop>: still needed", {"one": "x"})
    carry = repo.commit("UPSTREAM: <carry>: obsolete", {"two": "x"})
    marker = repo.commit("an empty marker")
    repo.release()
    repo.configure(
        override("commit", tagged[:8].upper(), "pick")
        + override("subject", "UPSTREAM: <carry>: obsolete", "drop")
        + override("commit", marker, "pick")
        + override("subject", "from the last release", "drop")
    )
    report = repo.apply()
    assert fates(report) == {tagged: "clean", carry: "requested", marker: "clean"}
    assert {patch.evidence for patch in report.patches} == {"kfork.toml: we say so"}
    assert "`from the last release` in kfork.toml matches no patch" in report.notes[0]
    assert repo.subjects() == ["UPSTREAM: <drop>: still needed", "an empty marker"]


def test_ambiguous_and_contradictory_overrides_are_errors(repo):
    first = repo.commit("twice", {"one": "x"})
    repo.commit("twice", {"two": "x"})
    repo.release()
    repo.configure(override("subject", "twice", "drop"))
    with pytest.raises(KforkError, match=f"matches {first[:10]}, "):
        repo.plan()
    repo.configure(override("commit", first, "drop") + override("commit", first[:9], "pick"))
    with pytest.raises(KforkError, match="both pick and drop"):
        repo.plan()


def test_settings_come_from_the_branch_when_it_is_not_checked_out(repo):
    repo.commit("settings", {"kfork.toml": override("subject", "obsolete", "drop")})
    obsolete = repo.commit("obsolete", {"one": "x"})
    repo.release()
    repo.git("switch", "upstream")
    assert fates(repo.plan(branch="fork"))[obsolete] == "requested"


@pytest.fixture
def picked_again(repo):
    """The id of a patch that a rebase with `--merge` has copied. A later patch then deletes one of its two files."""
    old = repo.commit("UPSTREAM: <carry>: two files", {"one": "x", "debug": "x"})
    repo.release()
    repo.git("merge", "--ff-only", repo.apply(to="first", merge=True).tip)
    repo.commit("UPSTREAM: <carry>: no debugging", {"debug": None})
    repo.release("v1.2.0")
    return old


def test_a_pick_by_commit_ends_once_a_rebase_has_copied_the_patch(repo, picked_again):
    repo.configure(override("commit", picked_again, "pick"))
    report = repo.apply("v1.2.0")
    assert (fates(report)[picked_again], report.typed_notes[0].code) == ("superseded", "override-outdated")
    assert {"one", "debug"} & {*repo.files("new")} == {"one"}


def test_a_copy_with_another_tag_ends_a_pick_by_commit_too(repo):
    old = repo.commit("UPSTREAM: <drop>: two files", {"one": "x", "debug": "x"})
    repo.release()
    repo.configure(override("commit", old, "pick"))
    repo.git("merge", "--ff-only", repo.apply(to="first", merge=True).tip)
    repo.git("rm", "debug")
    repo.git("commit", "--amend", "--message", "UPSTREAM: <carry>: one file")
    repo.release("v1.2.0")
    assert (repo.apply("v1.2.0").status, "debug" in repo.files("new")) == ("finished", False)


def test_the_old_patch_is_picked_in_place_of_a_copy_that_is_dropped(repo, picked_again):
    repo.configure(override("commit", picked_again, "pick") + override("commit", repo.id("first"), "drop"))
    assert fates(repo.plan("v1.2.0"))[picked_again] == "clean"
