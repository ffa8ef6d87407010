"""Finding the series in linear and merge-style histories."""

import pytest

from kfork import rebase
from support.repos import fates, patch_of, resolve

BOT = "Upstream Robot <robot@example.com>"


def test_linear_fork(repo):
    carry = repo.edit("UPSTREAM: <carry>: a - b", "a.txt", {1: "carry"})
    untagged = repo.edit("Drop validation-gen", "b.txt", {1: None})
    drop = repo.commit("UPSTREAM: <drop>: vendor", {"vendor/x": "x"})
    bots_merge = repo.commit("Merge pull request #9 from someone/branch")
    repo.release()
    report = repo.apply()
    assert fates(report) == {carry: "clean", untagged: "clean", drop: "tagged", bots_merge: "empty"}
    assert repo.subjects() == ["UPSTREAM: <carry>: a - b", "Drop validation-gen"]


def pick_onto_new_tag(repo, shape, carry):
    """Rebase the fork to v1.1.0 on the branch `review`, in one of the ways that OpenShift's forks do."""
    with repo.on("review", "v1.1.0"):
        if shape == "picks first":
            repo.git("cherry-pick", carry)
            copy = repo.id()
            repo.merge("fork", "merge the old branch", "--strategy=ours")
            return copy
        parents = ["-p", "fork", "-p", "v1.1.0"] if shape == "upstream second" else ["-p", "v1.1.0", "-p", "fork"]
        repo.git("reset", "--hard", repo.git("commit-tree", "v1.1.0^{tree}", *parents, "-m", "merge upstream"))
        repo.git("cherry-pick", carry)
        return repo.id()


@pytest.mark.parametrize("shape", ["upstream second", "upstream first", "picks first"])
def test_ours_merge_discards_old_copies_and_carries_go_before_prs_merged_in_review(repo, shape):
    old = repo.commit("UPSTREAM: <carry>: add OWNERS", {"OWNERS": "one\n"})
    abandoned = repo.commit("UPSTREAM: <carry>: would still apply", {"abandoned": "x"})
    repo.release()
    copy = pick_onto_new_tag(repo, shape, old)
    with repo.on("pr", "fork"):
        in_review = repo.commit("edit OWNERS", {"OWNERS": "one\ntwo\n"})
    repo.merge("pr", "Merge pull request #2 from someone/pr")
    repo.merge("review", "Merge pull request #1 from bot/review")
    repo.release("v1.2.0")

    report = repo.apply("v1.2.0")

    assert report.plan.old_base.name == "v1.1.0"
    assert fates(report) == {old: "superseded", abandoned: "superseded", copy: "clean", in_review: "clean"}
    assert repo.subjects("v1.2.0..new") == ["UPSTREAM: <carry>: add OWNERS", "edit OWNERS"]
    assert repo.git("diff", "--name-only", "fork", "new") == "VERSION"


def test_real_merge_with_repeated_copies_picks_each_patch_once(repo):
    old = repo.edit("DOWNSTREAM: <carry>: patch", "a.txt", {1: "patch"})
    folded = repo.commit("add jq", {"Dockerfile": "jq\n"})
    only_old = repo.commit("never picked again", {"kept": "x\n"})
    repo.release()
    with repo.on("review", "v1.1.0"):
        repo.git("cherry-pick", old)
        copy = repo.id()
        squashed = repo.commit("all the image changes", {"Dockerfile": "jq\n"})
        repo.merge("fork", "merge the old branch")
    repo.merge("review", "Merge pull request #1 from someone/review")
    repo.release("v1.2.0")

    report = repo.apply("v1.2.0")

    assert fates(report) == {
        old: "superseded",
        folded: "superseded",
        only_old: "clean",
        copy: "clean",
        squashed: "clean",
    }
    assert copy[:10] in patch_of(report, old).evidence
    assert repo.git("diff", "--name-only", "fork", "new") == "VERSION"


def test_real_merge_of_upstream_keeps_the_patches_before_it(repo):
    first = repo.edit("first", "a.txt", {1: "first"})
    second = repo.edit("second", "a.txt", {1: "second"})
    repo.release()
    repo.merge("v1.1.0", "Merge tag 'v1.1.0'")
    repo.release("v1.2.0")
    assert fates(repo.plan("v1.2.0")) == {first: "clean", second: "clean"}


def test_pr_merge_with_an_upstream_parent_is_no_earlier_rebase(repo):
    with repo.on("pr", "v1.0.0"):
        patch = repo.commit("first patch", {"new": "x"})
    repo.merge("pr", "Merge pull request #1 from someone/pr")
    repo.release()
    assert fates(repo.plan()) == {patch: "clean"}


def test_side_branch_rooted_in_older_upstream_is_carried(repo):
    with repo.on("side", "v1.0.0"):
        side = repo.commit("side", {"side": "x"})
    repo.release()
    repo.git("reset", "--hard", "v1.1.0")
    carry = repo.commit("carry", {"carry": "x"})
    repo.merge("side", "merge side")
    repo.release("v1.2.0")
    assert fates(repo.plan("v1.2.0")) == {carry: "clean", side: "clean"}


def test_changes_made_inside_a_merge_commit_are_carried(repo):
    with repo.on("pr", "v1.0.0"):
        repo.commit("patch", {"patch": "x"})
    repo.merge("pr", "merge", "--no-commit")
    repo.edit("merge", "b.txt", {3: "typed into the merge"})
    repo.release()
    report = repo.apply()
    assert "b.txt" in patch_of(report, report.plan.merge_changes).evidence
    assert repo.line("new", "b.txt", 3) == "typed into the merge"


def test_conflict_resolved_in_an_earlier_merge_is_not_asked_again(conflicted):
    conflicted.git("merge", "v1.1.0", check=False)
    conflicted.commit("merge", {"a.txt": "by hand\n"})
    conflicted.release("v1.2.0")
    assert conflicted.apply("v1.2.0").status == "finished"
    assert conflicted.show("new", "a.txt") == "by hand\n"


def test_conflict_resolved_in_an_earlier_merge_is_named_if_upstream_changed_the_file_since(conflicted):
    conflicted.git("merge", "v1.1.0", check=False)
    conflicted.commit("merge", {"a.txt": "by hand\n"})
    with conflicted.upstream("v1.2.0"):
        conflicted.edit("more", "a.txt", {20: "more"})
    (note,) = conflicted.plan("v1.2.0").notes
    assert "by hand in a.txt" in note


def test_fork_that_branched_after_the_tag(repo):
    with repo.upstream("after-the-tag"):
        upstreams = repo.edit("upstream's own", "a.txt", {1: "upstream"})
    repo.git("reset", "--hard", upstreams)
    repo.git("revert", upstreams)
    revert = repo.id()
    repo.release()
    assert fates(repo.plan(old_base="v1.0.0")) == {upstreams: "upstream", revert: "clean"}
    assert fates(repo.plan()) == {revert: "clean"}


def test_from_is_the_release_branchs_tag_and_not_the_forks_own(repo):
    repo.edit("fix on the release branch", "b.txt", {1: "fix"})
    repo.git("tag", "--annotate", "--message=release", "v1.0.1")
    untagged = repo.commit("untagged patch", {"one": "x"})
    repo.git("tag", "v1.0.1-k3s1")
    repo.git("tag", "v0.1.0")
    tagged = repo.commit("UPSTREAM: <carry>: two", {"two": "x"})
    repo.git("tag", "v1.0.2")
    last = repo.commit("last", {"three": "x"})
    repo.release()
    report = repo.plan()
    assert report.plan.old_base.name == "v1.0.1"
    assert "(fix on the release branch)" in report.notes[0]
    assert list(fates(report)) == [untagged, tagged, last]


@pytest.mark.parametrize("untagged_first", [False, True])
def test_without_tags_from_follows_upstreams_bot_only_up_to_a_tagged_patch(repo, untagged_first):
    release_branch = repo.edit("fix on the release branch", "b.txt", {1: "fix"}, author=BOT)
    if untagged_first:
        repo.commit("whose is this?", {"one": "x"})
    repo.commit("UPSTREAM: <carry>: two", {"two": "x"})
    with repo.upstream():
        repo.commit("next release", {"VERSION": "2"}, author=BOT)
    assert repo.plan().plan.old_base.commit == (repo.id("v1.0.0") if untagged_first else release_branch)


@pytest.mark.parametrize("service", ["dependabot[bot] <bot@example.com>", "Renovate Bot <bot@example.com>"])
def test_a_service_that_upstream_uses_too_does_not_make_a_commit_upstreams(repo, service):
    repo.edit("update", "b.txt", {1: "updated"}, author=service)
    repo.commit("UPSTREAM: <carry>: two", {"two": "x"})
    with repo.upstream():
        repo.commit("next release", {"VERSION": "2"}, author=service)
    assert repo.apply().plan.old_base.commit == repo.id("v1.0.0")
    assert repo.line("new", "b.txt", 1) == "updated"


def test_empty_series_gets_a_note(repo):
    repo.release()
    report = repo.plan()
    assert report.patches == ()
    assert "holds no patches" in report.notes[0]


def merge_side_by_side(repo, first, second, merged=None):
    """Merge two patches of a.txt, each given as its subject and its lines, and return their ids."""

    def commit(subject, lines):
        clashing = {"b.txt": "hack\n"} if subject.endswith("hacks") else {}
        return repo.commit(subject, {"a.txt": repo.edited("a.txt", lines), **clashing})

    merged = repo.edited("a.txt", merged or first[1] | second[1])
    with repo.on("pr", "fork"):
        other = commit(*second)
    own = commit(*first)
    repo.git("merge", "--no-commit", "pr", check=False)
    repo.commit("Merge pr", {"a.txt": merged})
    return own, other


def give_up(repo, how):
    """Rebase without the patch `hacks`, which also changes b.txt, and return the result."""
    with repo.upstream():
        repo.commit("next", {"b.txt" if how == "skip" else "VERSION": "upstream\n"})
    if how == "override":
        repo.configure('[[rebase.override]]\nsubject = "hacks"\naction = "drop"\nreason = "over"')
    result = repo.apply()
    return rebase.skip(repo.path) if how == "skip" else result


def changed_lines(repo):
    return [line for line in repo.git("diff", "-U0", "v1.1.0", "new").splitlines()[4:] if line.startswith("+")]


@pytest.mark.parametrize("how", ["tag", "override", "skip"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("beside", [{}, {4: "hack"}], ids=["clean", "conflict"])
def test_a_patch_is_not_superseded_by_one_that_is_given_up(repo, how, order, beside):
    hacks = ("UPSTREAM: <drop>: hacks" if how == "tag" else "hacks", {3: "needed", 20: "hack"} | beside)
    _, carry = merge_side_by_side(repo, *[hacks, ("carry", {3: "needed"})][::order])[::order]
    result = give_up(repo, how)
    assert (result.status, fates(result)[carry], changed_lines(repo)) == ("finished", "clean", ["+needed"])


@pytest.mark.parametrize(
    ("kept", "repeat", "lines"),
    [
        ("carry", "again", ["+needed", "+hack"]),
        ("UPSTREAM: <drop>: hacks", "UPSTREAM: <drop>: again", []),
        ("hacks", "hacks", []),
    ],
)
def test_a_repeat_that_is_not_needed_or_not_wanted_stays_superseded(repo, kept, repeat, lines):
    _, other = merge_side_by_side(repo, (kept, {3: "needed", 20: "hack"}), (repeat, {3: "needed"}))
    assert (fates(give_up(repo, "override"))[other], changed_lines(repo)) == ("superseded", lines)


def test_a_patch_that_a_merge_rejected_does_not_return(repo):
    hack = {3: "hack"}
    _, other = merge_side_by_side(repo, ("UPSTREAM: <drop>: hacks", hack), ("rejected", {3: "other"}), hack)
    assert (fates(give_up(repo, "tag"))[other], changed_lines(repo)) == ("superseded", [])


@pytest.mark.parametrize("how", ["tag", "skip"])
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("hack", ["hack", None, "a.txt line 3\nhack"], ids=["edit", "deletion", "insertion"])
@pytest.mark.parametrize("by_hand", [{}, {10: "by hand"}], ids=["alone", "with more"])
def test_the_changes_made_in_merges_do_not_bring_back_a_dropped_patch(repo, how, order, hack, by_hand):
    hacks = ("UPSTREAM: <drop>: hacks" if how == "tag" else "hacks", {3: hack, 20: "hack"})
    lines = {4: "real"} | by_hand
    merge_side_by_side(repo, *[hacks, ("carry", {4: "real"})][::order], hacks[1] | lines)
    with repo.on("right", "v1.0.0"):
        right = repo.edited("a.txt", lines)
    result = give_up(repo, how)
    assert (result.status, repo.show("new", "a.txt")) == ("finished", right)
    assert (result.proof.overwritten, result.proof.reworked) == ((), ())


@pytest.mark.parametrize("order", [1, -1])
def test_a_dropped_line_that_a_merge_reworked_is_asked(repo, order):
    patches = [("UPSTREAM: <drop>: hacks", {3: "hack"}), ("carry", {3: "real"})]
    merge_side_by_side(repo, *patches[::order], {3: "real and hack"})
    result = give_up(repo, "tag")
    assert result.stopped_at.commit == result.plan.merge_changes
    resolve(result, text=repo.edited("a.txt", {3: "real and more"}))
    assert rebase.resume(repo.path).status == "finished"
    assert (repo.apply(to="again").status, repo.line("again", "a.txt", 3)) == ("finished", "real and more")


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("carry", [{3: "needed"}, {21: "needed"}], ids=["repeated", "merged by hand"])
def test_an_exported_series_keeps_a_carry_apart_from_a_dropped_patch(repo, tmp_path, order, carry):
    hacks = {20: "hack"} | ({3: "needed"} if 3 in carry else {})
    merge_side_by_side(repo, *[("UPSTREAM: <drop>: hacks", hacks), ("carry", carry)][::order])
    repo.release()
    rebase.export_patches(repo.path, tmp_path / "patches", old_base="v1.0.0")
    result = rebase.apply_patches(repo.path, tmp_path / "patches", onto="v1.1.0", to="new")
    if 21 in carry and order == 1:
        # The exported carry comes after the drop, and has the dropped line beside its own.
        resolve(result, text=repo.show("v1.1.0", "a.txt").replace("a.txt line 21", "needed"))
        result = rebase.resume(repo.path)
    assert (result.status, changed_lines(repo)) == ("finished", ["+needed"])


@pytest.mark.parametrize(("base", "start"), [({}, ""), ({"f": "\0"}, "\0")], ids=["new", "binary"])
def test_a_merges_edit_of_a_dropped_patchs_file_is_asked(repo, base, start):
    repo.share(base)
    with repo.on("pr", "fork"):
        repo.commit("carry", {"own": "own"})
    repo.commit("UPSTREAM: <drop>: hacks", {"f": f"{start}hack\n"})
    repo.merge("pr", "merge", "--no-commit")
    repo.commit("merge", {"f": f"{start}hack, edited\n"})
    assert give_up(repo, "tag").stopped_at.conflicts == ("f",)
