"""A plan changes nothing, and forecasts every conflict."""

from support.repos import fates, patch_of


def test_plan_changes_nothing(conflicted):
    conflicted.write({"a.txt": "staged", "untracked": "x"})
    conflicted.git("add", "a.txt")
    before = conflicted.observable()
    assert list(fates(conflicted.plan()).values()) == ["clean", "conflict", "clean"]
    assert conflicted.observable() == before


def test_plan_tells_conflicts_of_their_own_from_those_that_follow(conflicted):
    first = conflicted.id("HEAD^")
    builds_on_it = conflicted.edit("builds on the clash", "a.txt", {5: "fork, again"})
    same_file = conflicted.edit("same file", "a.txt", {12: "unrelated"})
    its_own = conflicted.edit("its own", "a.txt", {20: "another clash"})
    report = conflicted.plan()
    rows = [patch_of(report, commit) for commit in (first, builds_on_it, same_file, its_own)]
    assert [(patch.outcome, patch.conflicts, patch.follows) for patch in rows] == [
        ("conflict", ("a.txt",), ()),
        ("conflict", ("a.txt",), (first,)),
        ("clean", (), ()),
        ("conflict", ("a.txt",), ()),
    ]


def test_plan_goes_on_past_deleted_binary_and_folder_conflicts(repo):
    deleted = repo.edit("edits a deleted file", "a.txt", {1: "x"})
    again = repo.edit("edits it again", "a.txt", {9: "x"})
    binary = repo.commit("binary", {"blob": b"\0fork"})
    folder = repo.commit("file where a folder is", {"place": "x"})
    clean = repo.edit("clean", "b.txt", {1: "x"})
    with repo.upstream():
        repo.commit("all at once", {"a.txt": None, "blob": b"\0upstream", "place/file": "x"})
    report = repo.plan()
    assert fates(report) == dict.fromkeys((deleted, again, binary, folder), "conflict") | {clean: "clean"}
    assert patch_of(report, again).follows == (deleted,)
    assert patch_of(report, folder).conflicts == ("place",)


def test_conflict_with_no_unmerged_file_is_still_a_conflict(repo):
    with repo.upstream("v1.0.1"):
        repo.commit("a folder", {"dir/one": "one\n", "dir/two": "two\n"})
    repo.git("reset", "--hard", "v1.0.1")
    patch = repo.commit("add to the folder", {"dir/three": "three\n"})
    with repo.upstream():
        repo.commit("split it", {"dir/one": None, "dir/two": None, "left/one": "one\n", "right/two": "two\n"})
    found = patch_of(repo.plan(), patch)
    assert (found.outcome, found.conflicts) == ("conflict", ("dir",))
    assert "directory rename split" in found.notes[0]


def test_a_blobless_clone_fetches_the_history_of_a_conflict_at_once(repo):
    repo.edit("UPSTREAM: <carry>: clash", "a.txt", {5: "fork"})
    with repo.upstream():
        for number in range(12):
            repo.edit(f"change {number}", "a.txt", {5: f"upstream {number}"})
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone("partial", "--filter=blob:none")
    before = set(clone.path.glob(".git/objects/pack/*.pack"))
    assert len(clone.apply().culprits) == 12
    assert len(set(clone.path.glob(".git/objects/pack/*.pack")) - before) == 1


def test_a_dropped_squash_names_the_carries_that_it_lists(repo):
    listed = "* UPSTREAM: <carry>: check the tenant\n\n* UPSTREAM: <drop>: regenerate\n\nAcked-by: A"
    repo.commit(f"UPSTREAM: <drop>: regenerate (#7)\n\n{listed}", {"x": "x"})
    repo.release()
    [note] = repo.plan().patches[0].typed_notes
    assert list(note.fields["subjects"]) == ["UPSTREAM: <carry>: check the tenant"]
