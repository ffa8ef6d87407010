"""`--merge`: a result that descends from the old branch, and reading such histories back."""

import pytest

from kfork import rebase
from kfork.project import rebase_report
from support.command import kfork
from support.repos import fates, resolve

CARRY = "UPSTREAM: <carry>: "


def live(result):
    return [patch.subject for patch in result.patches if patch.reason != "superseded"]


def test_the_patches_follow_a_merge_that_has_upstreams_files(conflicted):
    repo, old = conflicted, conflicted.id("fork")
    resolve(repo.apply(merge=True))
    result = rebase.resume(repo.path)
    assert (result.status, result.proof.holds) == ("finished", True)
    assert result.merge_commit == repo.id("new~3")
    assert repo.git("show", "-s", "--format=%P %T", "new~3").split() == [
        old,
        repo.id("v1.1.0"),
        repo.id("v1.1.0^{tree}"),
    ]
    report = rebase_report(repo.path)
    assert (report.added, [patch.fate for patch in report.patches]) == ((), ["clean", "resolved", "clean"])
    assert [patch.new_commit for patch in report.patches] == [repo.id(f"new~{n}") for n in (2, 1, 0)]
    repo.git("merge", "--ff-only", "new")


def test_the_audit_and_the_report_take_a_merged_result(repo):
    patch = repo.edit(f"{CARRY}one", "a.txt", {5: "fork"})
    repo.release()
    repo.apply(merge=True)
    assert rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").findings == []
    report = rebase_report(repo.path, ["v1.0.0..fork", "v1.1.0..new"])
    assert ([(row.commit, row.new_commit) for row in report.patches], report.added) == ([(patch, repo.id("new"))], ())


@pytest.mark.parametrize("landing", ["--ff-only", "--no-ff"])
def test_ten_releases_never_grow_the_series(repo, landing):
    """Each release is on a release branch of its own, and the clone has none of the old tags."""
    repo.configure('[rebase]\nmerge = true\n[[rebase.regenerate]]\nname = "stamp"\nrun = "cp VERSION STAMP"\n')
    repo.edit(f"{CARRY}one", "a.txt", {5: "fork"})
    repo.edit("untagged", "b.txt", {5: "fork"})
    for minor in range(1, 11):
        with repo.on("upstream"):
            repo.edit(f"work for 1.{minor}", "c.txt", {minor: "main"})
        with repo.on(f"release-1.{minor}", "upstream"):
            repo.commit(f"release 1.{minor}.1", {"VERSION": f"{minor}\n", f"only-in-1.{minor}": "fix\n"})
        repo.git("tag", f"v1.{minor}.1", f"release-1.{minor}")
        result = repo.apply(f"v1.{minor}.1", f"to-{minor}")
        stamp = ["UPSTREAM: <drop>: stamp"] if minor > 1 else []
        assert (result.status, live(result)) == ("finished", [f"{CARRY}one", "untagged", *stamp])
        assert result.plan.merge_changes is None
        assert result.plan.old_base.name == (f"v1.{minor - 1}.1" if minor > 1 else "v1.0.0")
        repo.git("merge", landing, "--no-edit", f"to-{minor}")
        assert repo.git("diff", "--name-only", f"v1.{minor}.1", "fork").split() == ["STAMP", "a.txt", "b.txt"]
        repo.git("tag", "--delete", f"v1.{minor}.1")


def test_a_patch_that_landed_during_the_review_is_carried(repo):
    repo.edit(f"{CARRY}one", "a.txt", {5: "fork"})
    repo.release()
    repo.apply(merge=True)
    late = repo.edit(f"{CARRY}late", "b.txt", {5: "late"})
    repo.merge("new", "Merge pull request #1")
    repo.release("v1.2.0")
    result = repo.apply("v1.2.0", "newer", merge=True)
    assert (live(result), fates(result)[late]) == ([f"{CARRY}one", f"{CARRY}late"], "clean")
    assert repo.line("newer", "b.txt", 5) == "late"


def test_a_fork_with_no_patches_needs_no_merge(repo):
    repo.release()
    result = repo.apply(merge=True)
    assert (result.merge_commit, repo.id("new")) == (None, repo.id("v1.1.0"))


def test_the_flag_overrules_the_setting_and_is_part_of_the_request(repo):
    repo.configure("[rebase]\nmerge = true\n")
    repo.edit(f"{CARRY}one", "a.txt", {5: "fork"})
    repo.release()
    apply = ("rebase", "apply", "--onto", "v1.1.0", "--to", "new", "--format", "json")
    assert kfork(repo.path, *apply, "--no-merge").json["merge_commit"] is None
    assert kfork(repo.path, *apply).json["error"]["code"] == "branch-exists"


def test_a_failing_command_is_traced_to_a_new_commit_or_to_the_base(repo):
    repo.edit(f"{CARRY}one", "a.txt", {5: "fork"})
    repo.edit(f"{CARRY}two", "b.txt", {5: "bad"})
    repo.release()
    result = repo.apply(merge=True, command="! grep bad b.txt")
    assert result.broken_by == result.patches[1].new_commit
    rebase.abort(repo.path)
    assert repo.apply(merge=True, command="false").broken_by == repo.id("v1.1.0")


@pytest.mark.parametrize("is_upstream_tagged", [False, True])
def test_a_patch_below_the_last_rebase_is_carried_unless_upstream_tags_its_commits_too(repo, is_upstream_tagged):
    repo.commit("UPSTREAM: <carry>: one", {"one": "x"})
    repo.release()
    with repo.on("prepared", "v1.1.0"):
        repo.commit("UPSTREAM: <carry>: use the new builder", {"builder": "x"})
    repo.apply("prepared", to="second", merge=True)
    with repo.upstream("v1.2.0"):
        repo.commit("UPSTREAM: <carry>: upstream's own" if is_upstream_tagged else "more", {"more": "x"})
    repo.apply("v1.2.0", branch="second", merge=True)
    assert ("one" in repo.files("new"), "builder" in repo.files("new")) == (True, not is_upstream_tagged)
