"""Faults that other rebase tools have had, where no other test holds the lesson."""

from kfork import rebase
from support.repos import fates


def test_lines_that_upstream_adds_where_a_carry_edits_are_never_discarded(repo):
    """openshift-eng/rebasebot#78"""
    patch = repo.diverge({"f": "a\nb\nc\n"}, {"f": "a\nb\nupstream's\nc\n"}, {"f": "a\nthe fork's\nc\n"})
    stopped = repo.apply()
    assert stopped.stopped_at.commit == patch
    (stopped.worktree / "f").write_text("a\nthe fork's\nc\n")
    repo.git("-C", stopped.worktree, "add", "f")
    rebase.resume(repo.path)
    assert [found.rule for found in rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").findings] == [
        "upstream-undone"
    ]


def test_an_empty_pick_among_squashed_commits_rewinds_nothing(repo):
    """openshift-eng/rebasebot#94"""
    repo.commit("UPSTREAM: <carry>: other work", {"other": "x"})
    repo.commit("UPSTREAM: <carry>: bot", {"one": "1"})
    repo.commit("fixup! UPSTREAM: <carry>: bot", {"two": "2"})
    repo.commit("fixup! UPSTREAM: <carry>: bot", {"three": "3"})
    with repo.upstream():
        repo.commit("two and more", {"two": "2", "more": "x"})
    repo.apply()
    assert repo.subjects() == ["UPSTREAM: <carry>: other work", "UPSTREAM: <carry>: bot"]
    assert {"other", "one", "two", "three"} < set(repo.files("new"))


def test_any_separator_in_a_subject_survives(repo):
    """openshift-eng/rebasebot#32"""
    subject = "UPSTREAM: <carry>: a - b || c\t; d - e"
    patch = repo.commit(subject, {"one": "1"})
    repo.release()
    assert (fates(repo.apply()), repo.subjects()) == ({patch: "clean"}, [subject])


def test_a_module_that_only_the_fork_has_is_left_alone(repo, go):
    """openshift-eng/rebasebot#48"""
    own = "module own\n\ngo 1.21\n\nrequire example.com/unused v1.0.0\n"
    base, ours, theirs = ({"go.mod": f"module m\n\ngo 1.{minor}\n"} for minor in (20, 22, 21))
    repo.diverge(base, ours, theirs | {"own/go.mod": own})
    report = repo.apply()
    assert (report.status, [step.name for step in report.steps]) == ("finished", ["tidy Go modules"])
    assert repo.show("new", "own/go.mod") == own
