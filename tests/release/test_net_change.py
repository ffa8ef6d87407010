"""Commits that try a change and take it back do not remove the target's own change."""

import pytest

from kfork import release


@pytest.fixture
def merge(repo):
    """A merged pull request whose second commit takes its first back."""
    with repo.on("topic", "main"):
        repo.commit("Try one way", {"a.txt": repo.edited("a.txt", {3: "hotfix"}), "notes": "x\n"})
        repo.edit("Address review", "a.txt", {3: "a.txt line 3", 20: "fix"})
    return repo.merge("topic", "Merge pull request #7 from someone/topic")


def hotfix(repo, line="hotfix"):
    with repo.on("release-1"):
        repo.edit("Hotfix", "a.txt", {3: line})


@pytest.mark.parametrize("name", ["#7", "main", "v1.0.0..main"])
@pytest.mark.parametrize("line", ["hotfix", "another hotfix"])
def test_a_pull_request_gives_what_gits_pick_of_its_merge_does(repo, merge, name, line):
    hotfix(repo, line)
    (made,) = release.backport(repo.path, [name], to=["release-1"])
    with repo.on("by-git", "release-1"):
        repo.git("cherry-pick", "--mainline=1", merge)
    assert (made.outcome, repo.git("diff", "by-git", made.branch)) == ("clean", "")


def test_the_net_change_has_only_the_paths_that_were_asked_for(repo, merge):
    hotfix(repo)
    (made,) = release.backport(repo.path, ["#7"], to=["release-1"], paths=["a.txt"])
    assert repo.git("diff", "--numstat", "release-1", made.branch) == "1\t1\ta.txt"
    assert "Picked-paths: a.txt" in repo.message(made.branch)


def test_another_target_gets_the_commits_themselves(repo, merge):
    hotfix(repo)
    made = release.backport(repo.path, ["#7"], to=["release-1", "release-2"])
    assert [len(one.picks) for one in made] == [1, 2]


def test_gits_pick_of_the_merge_has_landed(repo, merge):
    hotfix(repo)
    repo.configure(f'[[release.backport]]\ncommit = "{merge}"\n')
    assert release.status(repo.path, branch="release-1").items[0].state == "missing"
    with repo.on("release-1"):
        repo.git("cherry-pick", "--mainline=1", merge)
    assert release.status(repo.path, branch="release-1").items[0].state == "done"
    assert release.backport(repo.path, ["#7"], to=["release-1"])[0].outcome == "present"


def test_a_range_that_undoes_more_than_its_net_change_says_so(repo, merge):
    hotfix(repo)
    made = release.backport(repo.path, ["v1.0.0..topic"], to=["release-1", "release-2"])
    assert [[note.code for note in one.report.plan.typed_notes] for one in made] == [["picks-take-back"], []]


@pytest.fixture
def half(repo):
    """The first commit of a merged pull request, with a fix and a bug that the second takes back."""
    with repo.on("topic", "main"):
        first = repo.edit("Fix the leak", "a.txt", {3: "bug", 20: "fix"})
        repo.edit("Take back the bad half", "a.txt", {3: "a.txt line 3"})
    merge = repo.merge("topic", "Merge pull request #7 from someone/topic")
    repo.configure(f'[[release.backport]]\ncommit = "{merge}"\n')
    return first


@pytest.mark.parametrize("how", [["cherry-pick", "-x"], ["cherry-pick"], ["merge", "--no-ff", "--no-edit"]])
def test_a_copy_of_the_first_commit_lacks_the_second(repo, half, how):
    with repo.on("release-1"):
        repo.commit("Own", {"own": "own\n"})
        repo.git(*how, half)
    assert release.status(repo.path, branch="release-1").items[0].state == "missing"
    (made,) = release.backport(repo.path, ["#7"], to=["release-1"])
    assert (made.outcome, repo.git("diff", "main", made.branch, "--", "a.txt")) == ("clean", "")


def test_a_hotfix_from_before_the_copy_stays(repo, half):
    hotfix(repo, "bug")
    with repo.on("release-1"):
        repo.git("cherry-pick", "-x", half)
    assert release.backport(repo.path, ["#7"], to=["release-1"])[0].outcome == "present"


def test_lines_of_unknown_origin_are_named(repo, half):
    with repo.on("release-1"):
        repo.edit("Stop leaking", "a.txt", {3: "bug", 20: "fix"})
    assert "lines in a.txt" in str(release.status(repo.path, branch="release-1").items[0].detail)
    (made,) = release.backport(repo.path, ["#7"], to=["release-1"])
    assert "lines in a.txt" in made.report.plan.patches[0].evidence


@pytest.mark.parametrize("merged", ["main", "side"])
@pytest.mark.parametrize("paths", [[], ["a.txt"]])
def test_a_range_with_a_merge_in_between_says_so_too(repo, merged, paths):
    with repo.on("topic", "main"):
        repo.commit("Try one way", {"a.txt": repo.edited("a.txt", {3: "hotfix"}), "notes": "x\n"})
    repo.git("branch", "side")
    with repo.on(merged):
        repo.edit("Other", "a.txt", {10: "other"})
    with repo.on("topic"):
        repo.merge(merged, "Merge")
        repo.edit("Address review", "a.txt", {3: "a.txt line 3", 20: "fix"})
    hotfix(repo)
    made = release.backport(repo.path, ["main..topic"], to=["release-1", "release-2"], paths=paths)
    assert [[note.code for note in one.report.plan.typed_notes] for one in made] == [["picks-take-back"], []]
