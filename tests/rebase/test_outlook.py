"""What a later stop says of the patches after it, and what it costs."""

import pytest

from kfork import rebase
from kfork.core.git.merges import Merges
from support.repos import Repo, resolve


def series(repo, conflicts, clean):
    """Make patches that conflict, each in a file of its own, and then some that don't."""
    names = [f"{number}.txt" for number in range(conflicts)]
    repo.share(dict.fromkeys(names, "base\n"))
    with repo.upstream():
        repo.commit("upstream", dict.fromkeys(names, "upstream\n"))
    for name in names:
        repo.commit(f"conflict {name}", {name: "fork\n"})
    for number in range(clean):
        repo.commit(f"clean {number}", {f"clean{number}.txt": "fork\n"})


def outcomes(result):
    return [patch.outcome for patch in result.patches]


def test_a_later_stop_does_not_try_the_rest_again(repo, monkeypatch):
    series(repo, 3, 5)
    stop = repo.apply()
    picked, pick = set(), Merges.pick
    monkeypatch.setattr(
        Merges, "pick", lambda self, commit, *rest: picked.add(commit.subject) or pick(self, commit, *rest)
    )
    resolve(stop, "0.txt")
    # The forecast's trees must outlast this.
    repo.git("prune")
    assert outcomes(rebase.resume(repo.path)) == ["resolved", "conflict", "conflict", *["clean"] * 5]
    assert picked <= {"conflict 0.txt", "conflict 1.txt"}


def test_a_conflict_that_hung_on_a_resolution_is_forecast_again(repo):
    series(repo, 2, 0)
    repo.commit("follow up", {"0.txt": "fork, again\n"})
    stop = repo.apply()
    assert outcomes(stop) == ["conflict"] * 3
    resolve(stop, "0.txt", "fork\n")
    assert outcomes(rebase.resume(repo.path)) == ["resolved", "conflict", "clean"]


def test_a_conflict_that_a_resolution_causes_is_forecast(repo):
    series(repo, 2, 0)
    repo.edit("later", "a.txt", {5: "fork"})
    stop = repo.apply()
    assert outcomes(stop) == ["conflict", "conflict", "clean"]
    resolve(stop, "a.txt", repo.edited("a.txt", {5: "by hand"}))
    resolve(stop, "0.txt")
    assert outcomes(rebase.resume(repo.path)) == ["resolved", "conflict", "conflict"]


@pytest.mark.parametrize("is_committed", [False, True])
def test_no_rule_overwrites_what_a_person_wrote_in_a_file_that_upstream_never_changed(repo, is_committed):
    series(repo, 1, 0)
    repo.edit("later", "a.txt", {5: "fork"})
    stop = repo.apply()
    resolve(stop, "0.txt")
    if is_committed:
        Repo(stop.worktree).commit("conflict 0.txt")
        Repo(stop.worktree).edit("my own", "a.txt", {5: "by hand"})
    else:
        resolve(stop, "a.txt", repo.edited("a.txt", {5: "by hand"}))
    assert rebase.resume(repo.path).status == "conflict"


def test_a_skip_has_the_rest_forecast_again(repo):
    repo.share({"0.txt": "base\n", "1.txt": "base\n"})
    with repo.upstream():
        repo.commit("upstream", {"0.txt": "upstream\n", "1.txt": "upstream\n"})
    repo.commit("first", {"0.txt": "fork\n", "new.txt": "one\n"})
    repo.commit("second", {"1.txt": "fork\n"})
    repo.commit("needs the first", {"new.txt": "two\n"})
    assert outcomes(repo.apply())[2] == "clean"
    assert outcomes(rebase.skip(repo.path))[2] == "conflict"


def test_a_break_that_a_resolution_mends_is_no_longer_expected(repo):
    repo.share({"0.txt": "base\n", "1.txt": "base\n", "a.go": "package a\n\nfunc Old() {}\n"})
    with repo.upstream():
        repo.commit("upstream", {"0.txt": "upstream\n", "1.txt": "upstream\n", "a.go": "package a\n"})
    repo.commit("first", {"0.txt": "fork\n"})
    repo.commit("second", {"1.txt": "fork\n"})
    repo.commit("use it", {"b.go": "package a\n\nvar _ = Old\n"})
    stop = repo.apply()
    assert [found.symbol for found in stop.breaks] == ["Old"]
    Repo(stop.worktree).write({"old.go": "package a\n\nfunc Old() {}\n"})
    Repo(stop.worktree).git("add", "old.go")
    resolve(stop, "0.txt")
    stop = rebase.resume(repo.path)
    assert (stop.status, stop.breaks) == ("conflict", ())
