"""A patch is dropped as upstream's only on evidence in the new base."""

import pytest

from support.repos import fates, patch_of


def merge_pr(repo, message, lines=None):
    name = f"pr-{repo.id()[:8]}"
    with repo.on(name, "HEAD"):
        repo.edit("the fix", "b.txt", lines or {9: "upstream's version, elsewhere"})
    return repo.merge(name, message)


@pytest.mark.parametrize(
    ("message", "fate"),
    [
        ("Merge pull request #123 from someone/fix", "upstream"),
        ("fix it (#123)", "upstream"),
        ("[release-1.1] fix it (#123) (#200)", "upstream"),
        ("Merge pull request #200 from someone/automated-cherry-pick-of-#99-#123-upstream-release-1.1", "upstream"),
        ("Merge pull request #200 from robot/cherry-pick-123-to-release-1.1", "upstream"),
        ("Merge pull request #200 from someone/x\n\nAutomated cherry pick of #123: fix it", "upstream"),
        ("Merge pull request #1234 from someone/fix-123", "clean"),
        ("Merge pull request #200 from someone/x\n\nFollows up on #123", "clean"),
        ("prepare for #123 (#200)", "clean"),
        ('Revert "fix it (#123)" (#200)', "clean"),
    ],
)
def test_pull_request_number(repo, message, fate):
    backport = repo.edit("UPSTREAM: 123: fix it", "a.txt", {3: "fix"})
    with repo.upstream():
        merged = merge_pr(repo, message)
    report = repo.plan()
    assert fates(report) == {backport: fate}
    if fate == "upstream":
        assert merged[:10] in report.patches[0].evidence
        assert "a.txt" in report.patches[0].notes[0]


def test_pull_request_merged_into_another_branch_is_no_evidence(repo):
    backport = repo.edit("UPSTREAM: 123: fix it", "a.txt", {3: "fix"})
    repo.release()
    with repo.upstream("v1.2.0"):
        repo.edit("fix it (#123)", "a.txt", {3: "fix"})
    assert fates(repo.plan()) == {backport: "clean"}
    assert fates(repo.plan("v1.2.0")) == {backport: "upstream"}


def test_pull_request_that_the_old_base_had_is_no_evidence(repo):
    with repo.upstream("v1.0.1"):
        repo.edit("fix it (#123)", "a.txt", {3: "fix"})
    repo.git("reset", "--hard", "v1.0.1")
    more = repo.edit("UPSTREAM: 123: more than upstream did", "a.txt", {20: "more"})
    repo.release()
    assert fates(repo.plan(old_base="v1.0.0"))[more] == "clean"


@pytest.mark.parametrize("how", ["git revert", "github button"])
def test_backport_that_upstream_reverted_is_carried_until_it_lands_again(repo, how):
    backport = repo.edit("UPSTREAM: 123: fix it", "b.txt", {9: "fix"})
    with repo.upstream():
        merged = merge_pr(repo, "Merge pull request #123 from someone/fix", {9: "fix"})
        if how == "git revert":
            repo.git("revert", "--mainline=1", merged)
        else:
            merge_pr(repo, "Merge pull request #124 from someone/revert-123-fix", {9: "b.txt line 9"})
    report = repo.plan()
    assert fates(report) == {backport: "clean"}
    assert "reverted it" in report.patches[0].notes[0]
    with repo.upstream("v1.2.0"):
        repo.git("revert", *(["--mainline=1"] if how != "git revert" else []), "HEAD")
    assert fates(repo.plan("v1.2.0")) == {backport: "upstream"}


@pytest.mark.parametrize(
    ("upstreams", "fate"), [("add a flag (#123)", "clean"), ('Revert "add a flag" (#123)', "upstream")]
)
def test_revert_with_a_number_is_a_backport_only_of_a_revert(repo, upstreams, fate):
    patch = repo.edit("UPSTREAM: 123: revert: add a flag", "a.txt", {3: "no flag"})
    with repo.upstream():
        repo.edit(upstreams, "b.txt", {3: "x"})
    assert fates(repo.plan()) == {patch: fate}


@pytest.mark.parametrize("changed_since", [False, True])
def test_same_change_under_another_title(repo, changed_since):
    patch = repo.edit("UPSTREAM: <carry>: ours", "a.txt", {3: "fix"})
    with repo.upstream():
        theirs = repo.edit("theirs", "a.txt", {3: "fix"})
        if changed_since:
            repo.edit("improve it", "a.txt", {3: "better fix"})
    report = repo.plan()
    assert fates(report) == {patch: "upstream"}
    assert theirs[:10] in report.patches[0].evidence


def test_same_change_but_for_indentation_is_a_conflict(repo):
    patch = repo.edit("ours", "a.txt", {3: "  key: value"})
    with repo.upstream():
        repo.edit("theirs", "a.txt", {3: "key: value"})
    assert fates(repo.plan()) == {patch: "conflict"}


def test_same_title_is_only_a_note(repo):
    patch = repo.edit("UPSTREAM: <carry>: fix typo", "a.txt", {3: "ours"})
    with repo.upstream():
        same_title = repo.edit("fix typo", "b.txt", {3: "theirs"})
    report = repo.plan()
    assert fates(report) == {patch: "clean"}
    assert same_title[:10] in report.patches[0].notes[0]


def test_cherry_pick_trailer(repo):
    with repo.upstream():
        origin = repo.edit("fix", "a.txt", {3: "fix"})
    adapted = repo.edit(f"fix, adapted\n\n(cherry picked from commit {origin})", "a.txt", {4: "fix"})
    assert fates(repo.plan()) == {adapted: "upstream"}


def test_change_inside_a_larger_upstream_commit_is_empty(repo):
    patch = repo.edit("ours", "a.txt", {3: "fix"})
    with repo.upstream():
        repo.edit("many things", "a.txt", {3: "fix", 20: "more"})
    assert patch_of(repo.plan(), patch).reason == "empty"


def test_lines_that_only_the_backport_had_are_named(repo):
    repo.edit("UPSTREAM: 7: fix", "a.txt", {5: "fix", 25: "only the fork's"})
    repo.edit("UPSTREAM: 8: fix", "b.txt", {5: "fix"})
    with repo.upstream():
        repo.edit("fix (#7)", "a.txt", {5: "fix"})
        repo.edit("fix (#8)", "b.txt", {5: "fix", 25: "more"})
    more, same = repo.plan().patches
    assert (more.reason, same.reason, same.notes) == ("upstream", "upstream", ())
    assert "changes to a.txt that upstream's version lacks" in more.notes[0]


@pytest.mark.parametrize("cites", ["UPSTREAM: 7: 8: both", "UPSTREAM: 7, 8: both", "both\n\n{trailers}"])
def test_backport_with_the_lines_of_two_changes_needs_both(repo, cites):
    with repo.upstream():
        first = repo.edit("one (#7)", "a.txt", {5: "one"})
    with repo.upstream("v1.2.0"):
        second = repo.edit("two (#8)", "a.txt", {25: "two"})
    trailers = "\n".join(f"(cherry picked from commit {commit})" for commit in (first, second))
    patch = repo.edit(cites.format(trailers=trailers), "a.txt", {5: "one", 25: "two"})
    assert (fates(repo.plan()), fates(repo.plan("v1.2.0"))) == ({patch: "clean"}, {patch: "upstream"})


def test_backport_that_cites_two_changes_is_dropped_if_one_has_all_its_lines(repo):
    with repo.upstream():
        repo.edit("one (#7)", "a.txt", {5: "one"})
    repo.edit("UPSTREAM: 7, 8: both", "a.txt", {5: "one"})
    (patch,) = repo.plan().patches
    assert (patch.reason, patch.typed_evidence.code) == ("upstream", "upstream-merged-pull-request")
    assert patch.typed_evidence.fields["number"] == 7


def test_evidence_names_each_cited_change_and_a_note_names_the_missing_one(repo):
    with repo.upstream():
        first = repo.edit("one (#7)", "a.txt", {5: "one"})
    with repo.upstream("v1.2.0"):
        second = repo.edit("two (#8)", "a.txt", {25: "two"})
    repo.edit("UPSTREAM: 7, 8: both", "a.txt", {5: "one", 25: "two"})
    assert repo.plan().patches[0].notes == ("The new base has #7, but not #8.",)
    assert repo.plan("v1.2.0").patches[0].evidence == (
        f"#7 is merged in {first[:10]} (one (#7)); #8 is merged in {second[:10]} (two (#8))"
    )


@pytest.mark.parametrize("is_made_again", [False, True])
def test_a_squashed_merge_of_upstream_is_named_if_it_brings_back_a_reverted_change(repo, is_made_again):
    with repo.upstream("v1.0.1"):
        unwanted = repo.edit("open a debug port", "a.txt", {3: "debug"})
        repo.edit("docs", "b.txt", {3: "docs"})
    repo.git("merge", "--squash", "v1.0.1")
    repo.commit("sync with upstream", {"own.txt": "ours\n"})
    with repo.upstream():
        repo.git("revert", "--no-edit", unwanted)
        revert = repo.id()
        if is_made_again:
            repo.git("revert", "--no-edit", revert)
    (patch,) = repo.plan().patches
    named = [note.fields["commit"] for note in patch.typed_notes if note.code == "undoes-upstream-revert"]
    assert named == ([] if is_made_again else [revert])


def test_a_carry_that_upstream_merged_and_reverted_is_named(repo):
    carry = repo.edit("UPSTREAM: <carry>: fix", "a.txt", {3: "fixed"})
    other = repo.edit("UPSTREAM: <carry>: other", "b.txt", {3: "ours"})
    with repo.upstream():
        repo.merge(carry, "Merge pull request #3 from acme/fix")
        repo.git("revert", "--mainline=1", "HEAD")
    result = repo.apply()
    (note,) = result.plan.typed_notes
    assert (fates(result), note.code) == ({other: "clean"}, "patches-below-base")
    assert note.fields["commits"] == [f"{carry[:10]} (UPSTREAM: <carry>: fix)"]


@pytest.mark.parametrize("is_alone", [True, False])
def test_a_carry_that_only_a_merged_patch_release_took_is_still_carried(repo, is_alone):
    carry = repo.edit("UPSTREAM: <carry>: fix", "a.txt", {3: "fixed"})
    if not is_alone:
        repo.edit("UPSTREAM: <carry>: other", "b.txt", {3: "ours"})
    with repo.on("release-1.0", "v1.0.0"):
        repo.edit("the same fix, for 1.0 only", "a.txt", {3: "fixed"})
        repo.git("tag", "v1.0.1")
    repo.merge("v1.0.1", "Merge v1.0.1")
    repo.release()
    result = repo.apply(old_base="v1.0.1")
    assert (result.status, fates(result)[carry], repo.line("new", "a.txt", 3)) == ("finished", "clean", "fixed")


@pytest.mark.parametrize("merged", ["v1.1.0", "topic"])
def test_a_revert_of_a_merge_gets_a_note_if_that_was_of_upstream(repo, merged):
    repo.commit("own", {"own": "x"})
    repo.release()
    with repo.on("topic", "fork"):
        repo.commit("topic", {"topic": "x", "more": "x"})
        repo.commit("more", {"topic": "y"})
    repo.merge(merged, "Merge")
    repo.git("revert", "--mainline=1", "HEAD")
    with repo.upstream("v1.2.0"):
        repo.commit("later", {"later": "x"})
    codes = [note.code for note in repo.plan("v1.2.0").patches[-1].typed_notes]
    assert ("reverts-merge-of-upstream" in codes) == (merged != "topic")
