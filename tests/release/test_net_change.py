"""Commits that try a change and take it back do not remove the target's own change."""

import pytest

from kfork import release
from kfork.core import KforkError
from support.command import kfork


@pytest.fixture
def merge(repo):
    """A merged pull request whose second commit takes its first back."""
    with repo.on("topic", "main"):
        repo.commit("Try one way", {"a.txt": repo.edited("a.txt", {3: "hotfix"}), "notes": "x\n"})
        repo.edit("Address review", "a.txt", {3: "a.txt line 3", 20: "fix"})
    return repo.merge("topic", "Merge pull request #7 from someone/topic")


def hotfix(repo, line="hotfix"):
    with repo.on("release-1"):
        return repo.edit("Hotfix", "a.txt", {3: line})


def backport(repo, *names, **options):
    (made,) = release.backport(repo.path, names, to=["release-1"], **options)
    return made


def lines(repo, made, *numbers, path="a.txt"):
    assert (made.outcome in ("clean", "present"), made.problem) == (True, None)
    return [repo.line(made.branch or "release-1", path, number) for number in numbers]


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


@pytest.mark.parametrize("names", [["v1.0.0..topic"], ["topic^", "topic"]])
@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_plain_commits_that_would_remove_a_hotfix_stop_and_show_it(repo, merge, names, options):
    own = hotfix(repo)
    ran = kfork(repo.path, "backport", *names, *options, "--to=release-1", "--to=release-2", "--format=json")
    one, two = ran.json["backports"]
    assert (ran.code, one["outcome"], one["problem_code"]) == (1, "conflict", "backport-lines-disputed")
    disputed = {"path": "a.txt", "commit": own, "subject": "Hotfix", "lines": ["-hotfix", "+a.txt line 3"]}
    assert (one["disputed"], two["outcome"]) == ([disputed], "clean")
    assert repo.git("branch", "--list", "*-to-release-1") == ""


@pytest.mark.parametrize(("answer", "line"), [("keep", "hotfix"), ("take_back", "a.txt line 3")])
def test_an_answer_settles_it(repo, merge, answer, line):
    made = backport(repo, "v1.0.0..topic", **{answer: [hotfix(repo)]})
    assert (lines(repo, made, 3, 20), repo.show(made.branch, "notes")) == ([line, "fix"], "x\n")
    assert len(repo.subjects(f"release-1..{made.branch}")) == 2


def test_an_answer_is_about_one_commit(repo, merge):
    own = hotfix(repo)
    assert backport(repo, "v1.0.0..topic", take_back=["v1.0.0"]).disputed
    with pytest.raises(KforkError) as raised:
        backport(repo, "v1.0.0..topic", keep=[own], take_back=[own])
    assert raised.value.code == "backport-answers-clash"


TEXT = "".join(f"{number}\n" for number in range(20))
# The file before, as the first commit and the hotfix leave it, and as the second commit does.
TRIES = {
    "added lines": (TEXT, TEXT.replace("7\n8", "7\nguard\n8"), TEXT),
    "deleted lines": (TEXT, TEXT.replace("7\n8", "8"), TEXT),
    "swapped lines": (TEXT, TEXT.replace("7\n8", "8\n7"), TEXT),
    "punctuation": (TEXT, TEXT.replace("7\n8", "7\n}\n8"), TEXT),
    "a new file": (None, TEXT, None),
    "an empty file": (None, "", None),
    "a deleted file": (TEXT, None, TEXT),
    "a binary file": (b"\0old", b"\0new", b"\0old"),
    "beside another edit": (TEXT, TEXT.replace("7\n8", "7\nguard\n8"), TEXT.replace("7\n8", "7\neight")),
}


@pytest.mark.parametrize("name", TRIES)
def test_any_kind_of_hotfix_is_disputed_and_can_be_kept(repo, name):
    before, tried, after = TRIES[name]
    repo.git("branch", "--force", "release-1", repo.commit("base", {} if before is None else {"f": before}))
    commits = [repo.commit("Try", {"f": tried}), repo.commit("Think again", {"f": after})]
    with repo.on("release-1"):
        own = repo.commit("Hotfix", {"f": tried})
    assert [(one.path, one.commit) for one in backport(repo, *commits).disputed] == [("f", own)]
    kept = backport(repo, *commits, keep=[own], dry_run=True)
    assert (kept.outcome, kept.disputed) == ("present" if before == after else "conflict", ())
    assert repo.git("diff", "main", backport(repo, *commits, take_back=[own]).branch) == ""


@pytest.mark.parametrize("mover", ["main", "release-1"])
def test_a_hotfix_is_followed_across_a_rename(repo, mover):
    repo.edit("Try", "a.txt", {3: "hotfix"})
    own = hotfix(repo)
    with repo.on(mover):
        repo.git("mv", "a.txt", "moved.txt")
        repo.commit("Move")
    repo.edit("Think again", "moved.txt" if mover == "main" else "a.txt", {3: "a.txt line 3", 20: "fix"})
    assert [one.commit for one in backport(repo, "v1.0.0..main").disputed] == [own]
    assert lines(repo, backport(repo, "v1.0.0..main", keep=[own]), 3, 20, path="moved.txt") == ["hotfix", "fix"]


@pytest.mark.parametrize("is_merged", [False, True], ids=["committed", "merged together"])
@pytest.mark.parametrize("name", ["#7", "v1.0.0..topic"])
def test_a_partial_copy_goes_and_a_hotfix_stays(repo, name, is_merged):
    with repo.on("topic", "main"):
        first = repo.edit("Try one way", "a.txt", {3: "hotfix", 10: "bug", 20: "fix"})
        repo.edit("Address review", "a.txt", {3: "a.txt line 3", 10: "a.txt line 10"})
    repo.merge("topic", "Merge pull request #7 from someone/topic")
    with repo.on("side", "release-1"):
        repo.edit(f"Half of it\n\n(cherry picked from commit {first})", "a.txt", {10: "bug"})
        own = repo.edit("Hotfix", "a.txt", {3: "hotfix"})
    with repo.on("release-1"):
        repo.git("merge", "--no-edit", "--no-ff" if is_merged else "--ff-only", "side")
    made = backport(repo, name, keep=[] if name == "#7" else [own])
    assert lines(repo, made, 3, 10, 20) == ["hotfix", "a.txt line 10", "fix"]


@pytest.mark.parametrize("name", ["#7", "v1.0.0..topic"])
def test_the_revert_of_a_partial_copy_comes_out_right(repo, half, name):
    with repo.on("release-1"):
        repo.edit(f"Half of it\n\n(cherry picked from commit {half})", "a.txt", {3: "bug"})
    assert lines(repo, backport(repo, name), 3, 20) == ["a.txt line 3", "fix"]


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


def test_what_may_be_a_copy_under_another_title_is_not_present(repo, half):
    with repo.on("release-1"):
        copy = repo.edit("Stop leaking", "a.txt", {3: "bug", 20: "fix"})
    assert release.status(repo.path, branch="release-1").items[0].state == "unknown"
    assert [one.commit for one in backport(repo, "#7").disputed] == [copy]
    assert backport(repo, "#7", keep=[copy]).outcome == "present"
    assert lines(repo, backport(repo, "#7", take_back=[copy]), 3, 20) == ["a.txt line 3", "fix"]


@pytest.mark.parametrize("merged", ["main", "side"])
@pytest.mark.parametrize("paths", [[], ["a.txt"]])
def test_a_range_with_a_merge_in_between_stops_too(repo, merged, paths):
    with repo.on("topic", "main"):
        repo.commit("Try one way", {"a.txt": repo.edited("a.txt", {3: "hotfix"}), "notes": "x\n"})
    repo.git("branch", "side")
    with repo.on(merged):
        repo.edit("Other", "a.txt", {10: "other"})
    with repo.on("topic"):
        repo.merge(merged, "Merge")
        repo.edit("Address review", "a.txt", {3: "a.txt line 3", 20: "fix"})
    own = hotfix(repo)
    made = release.backport(repo.path, ["main..topic"], to=["release-1", "release-2"], paths=paths)
    assert [one.outcome for one in made] == ["conflict", "clean"]
    between = "other" if merged == "side" else "a.txt line 10"
    assert lines(repo, backport(repo, "main..topic", paths=paths, keep=[own]), 3, 10, 20) == ["hotfix", between, "fix"]


@pytest.mark.parametrize("path", ["a.txt", "b.txt"])
def test_a_take_back_is_found_past_a_pull_request_that_was_written_beside_it(repo, path):
    with repo.on("beside", "main"):
        repo.edit("Beside", path, {10: "beside"})
    repo.edit("Try", "a.txt", {3: "hotfix"})
    with repo.on("undo", "main"):
        repo.edit("Think again", "a.txt", {3: "a.txt line 3", 20: "fix"})
    repo.merge("beside", "Merge pull request #1 from someone/beside")
    repo.merge("undo", "Merge pull request #2 from someone/undo")
    own = hotfix(repo)
    assert [(one.commit, len(one.lines)) for one in backport(repo, "v1.0.0..main").disputed] == [(own, 2)]
    made = backport(repo, "v1.0.0..main", keep=[own])
    assert (lines(repo, made, 3, 20), lines(repo, made, 10, path=path)) == (["hotfix", "fix"], ["beside"])


def test_lines_are_not_kept_by_a_net_change_that_is_a_guess(repo):
    first = repo.edit("Try", "a.txt", {3: "hotfix", 10: "one"})
    repo.edit("Not picked", "a.txt", {10: "two"})
    last = repo.edit("Think again", "a.txt", {3: "a.txt line 3"})
    own = hotfix(repo)
    assert [one.commit for one in backport(repo, first, last).disputed] == [own]
    with pytest.raises(KforkError) as raised:
        backport(repo, first, last, keep=[own])
    assert raised.value.code == "backport-cannot-keep"


def test_a_reverted_commit_stays_out_of_a_net_change_that_ends_on_an_older_base(repo):
    with repo.on("beside", "main"):
        repo.edit("Beside", "a.txt", {20: "beside"})
    repo.edit("Try", "a.txt", {3: "hotfix", 10: "bug"})
    repo.git("revert", "HEAD")
    repo.merge("beside", "Merge pull request #1 from someone/beside")
    made = backport(repo, "v1.0.0..main", keep=[hotfix(repo)])
    assert lines(repo, made, 3, 10, 20) == ["hotfix", "a.txt line 10", "beside"]


def test_a_partly_copied_commit_still_undoes_the_one_before_it(repo):
    repo.edit("Try", "a.txt", {10: "bug"})
    second = repo.commit("Try again", {"a.txt": repo.edited("a.txt", {3: "draft", 10: "a.txt line 10"}), "notes": "x"})
    repo.edit("Finish", "a.txt", {3: "fix"})
    with repo.on("release-1"):
        repo.edit(f"Part\n\n(cherry picked from commit {second})", "a.txt", {3: "draft"})
    assert lines(repo, backport(repo, "v1.0.0..main"), 3, 10) == ["fix", "a.txt line 10"]
