"""`backport` and `release status` agree on whether a branch has a change, and are right."""

import pytest

from kfork import release
from support.repos import numbered


def judged(repo, name):
    """Return whether release-1 has a change, or "adapted", after checking that both commands say the same."""
    entry = f"pr = {name[1:]}" if name.startswith("#") else f'commit = "{name}"'
    repo.configure(f"[[release.backport]]\n{entry}\n")
    (item,) = release.status(repo.path, branch="release-1").items
    (made,) = release.backport(repo.path, [name], to=["release-1"], dry_run=True)
    assert (made.outcome == "present") == (item.state == "done"), item.detail
    assert (made.outcome == "adapted") == (item.state == "adapted"), item.detail
    if item.detail_code == "release-change-lines-moved":
        assert made.outcome == "conflict" or made.problem_code == "backport-needs-a-hand"
    else:
        assert made.problem is None
    return "adapted" if item.state == "adapted" else item.state == "done"


def block(*lines):
    """Return a file with these lines between the tenth and the eleventh of its own."""
    own = numbered("f").splitlines()
    return "".join(f"{line}\n" for line in (*own[:10], *lines, *own[10:]))


TRAILER = "fix it\n\n(cherry picked from commit {fix})"
CHECK = ("if user == nil {", "return errNoUser", "}")

# The base, main's version before the fix, the fix, the branch's versions with their messages, and whether it is
# present. Lines are separated by a bar.
HISTORIES = {
    "reworked": ("f(a)", "f(a)", "f(a, fix)", ["f(a, fix)", "f(b, fix)"], False),
    "reworked, then reverted": ("f(a)", "f(a)", "f(a, fix)", ["f(a, fix)", "f(b, fix)", "f(b)"], False),
    "reverted beside another edit": ("old|x", "old|x", "new|x", ["new|x", "new|y", "old|y"], False),
    "reverted, then rewritten": ("old|x", "old|x", "new|x", ["new|x", "old|y", "other|y"], False),
    "reverted, then taken again": ("old|x", "old|x", "new|x", ["new|x", "old|y", "new|y"], True),
    "reverted past its groundwork": ("one", "two", "three", ["two", "three", "one"], False),
    "an operator reverted": ("a < b|x", "a < b|x", "a <= b|x", ["a <= b|x", "a < c|y"], False),
    "added lines deleted": ("x", "x", "check one|check two|x", ["check one|check two|x", "y"], False),
    "an added line deleted": ("x", "x", "lock it|free them|x", ["lock it|free them|x", "lock it|x"], False),
    "deleted lines restored": ("leak|x", "leak|x", "x", ["x", "y", "leak|y"], False),
    "a line to delete is only edited": ("leak(a, b)", "leak(a, b)", "", ["leak(a, c)"], False),
    "the code around it deleted": ("a|b", "a|b", "a|check|b", ["a|check|b", ""], False),
    "upgraded further": ("v: 1.2.3", "v: 1.2.3", "v: 1.2.4", ["v: 1.2.4", "v: 1.3.0"], False),
    "downgraded": ("v: 1.2.3", "v: 1.2.3", "v: 1.2.9", ["v: 1.2.9", "v: 1.2.5"], False),
    "squashed with its neighbour": ("old|x", "old|x", "new|x", ["new|y"], False),
    "adapted without a word": ("f(b)", "f(a)", "f(a, fix)", ["f(b, fix)"], False),
    "adapted to another spelling": ("v: v1.0", "v: 1.0", "v: 1.1", ["v: v1.1"], False),
    "rewritten under a trailer": ("f(b)", "f(a)", "f(a, fix)", [(TRAILER, "g(b, fix, more)")], "adapted"),
    "rewritten under the title": ("f(b)", "f(a)", "f(a, fix)", [("[1.0] fix it (#9)", "g(b, fix, more)")], "adapted"),
    "adapted, then reverted": ("f(b)", "f(a)", "f(a, fix)", [(TRAILER, "g(b, fix, more)"), "f(b)"], False),
    "a trailer on something else": ("f(b)", "f(a)", "f(a, fix)", [(TRAILER, "f(c)")], False),
    "a trailer on the next line": ("one|x", "two|x", "three|x", [(TRAILER, "one|y")], False),
    "a trailer on a part": ("x", "x", "lock it|free them|x", [(TRAILER, "lock it|x")], False),
    "the title on something else": ("v: 1.0", "v: 2.0", "v: 2.1", [("fix it", "v: 1.1")], False),
    "never lost, beside another line": ("kept|x", "x", "kept|x", ["kept|y"], False),
    "the new line beside the old": ("f(a, b)|x", "f(a, b)|x", "g(c)|x", ["g(c)|f(a, b, d)|x"], False),
    "restored beside a trailer": ("leak|x", "leak|x", "x", ["x", (TRAILER, "y"), "leak|y"], False),
    "the same words at another spot": ("f(a, b)", "f(a, b)", "f(a+1, b)", ["f(a, b+1)"], False),
    "the same value for another key": ("{a: no, b: no}", "{a: no, b: no}", "{a: ok, b: no}", ["{a: no, b: ok}"], False),
    "only a prerelease": ("v: 1.2.3", "v: 1.2.3", "v: 1.3.0", ["v: 1.3.0", "v: 1.3.0-rc.1"], False),
    "a neighbour edited since": ("w|old|x", "w|old|x", "w|new|x", ["w|new|x", "w|new|y"], True),
    "enclosed by its neighbours": ("a|b", "a|b", "a|guard|b", ["a|guard|b", "if false {|guard|}"], False),
    "its call gone elsewhere": ("save|z|k", "save|z|k", "save|if|z|k", ["save|if|z|k", "log|if|z|k|e = save"], False),
    "the old line back as its neighbour": ("f(x)|b", "f(x)|b", "f(x, y)|b", ["f(x, y)|b", "f(x, y)|n = f(x)"], False),
    "the title on another call's check": ("notify", "save", "save|check", [("fix it", "notify|check")], False),
    "a deletion's neighbour edited since": ("leak|x", "leak|x", "x", ["x", "y"], True),
    "picked beside another line": ("old|y", "old|x", "new|x", [(TRAILER, "new|y")], "adapted"),
    "picked without the line before": ("a|b", "a|x|b", "a|x|new|b", [(TRAILER, "a|new|b")], "adapted"),
    "the same edit with a trailer": ("g(a)", "f(a)", "f(a, fix)", [(TRAILER, "g(a, fix)")], "adapted"),
    "the same edit with the title": ("g(a)", "f(a)", "f(a, fix)", [("[1.0] fix it (#9)", "g(a, fix)")], "adapted"),
    "the same edit, then reverted": ("g(a)", "f(a)", "f(a, fix)", [(TRAILER, "g(a, fix)"), "g(a)"], False),
    "the same edit to a swapped line": (
        "w = 1|r = 1;",
        "r = 1|w = 1",
        "r = 2|w = 1",
        [(TRAILER, "w = 2|r = 1;")],
        False,
    ),
    "the same lines for another call": ("save", "save", "save|check", [(TRAILER, "save|notify|check")], False),
    "the same lines after another call": ("save|notify", "save", "save|check", [(TRAILER, "save|notify|check")], False),
    "parted from its call": ("save", "save", "save|check", ["save|check", "save|notify|check"], False),
    "the same words in another order": ("x", "x", "f(a, b)|x", [(TRAILER, "f(b, a)|x")], False),
    "quotes around another word": ("cp a b", "cp a b", "cp a 'b'", [(TRAILER, "cp 'a' b")], False),
    "a part of a deletion": ("a|b|c", "a|b|u(c)", "", [(TRAILER, "c")], False),
    "a part of a comment": ("// os", "// os", "// os !a !b !c", [(TRAILER, "// os !a !b")], False),
    "a swap undone while edited": ("f(a, b)", "f(a, b)", "f(b, a)", ["f(b, a)", "n = f(a, b)"], False),
    "a deleted line back as its neighbour": ("leak(a)|x", "leak(a)|x", "x", ["x", "leak(b)"], False),
    "another indentation": ("a:", "a:", "a:|  b: 1", [(TRAILER, "a:|b: 1")], False),
    "an older API's name": (
        "a|b",
        "a|b",
        "a|if x == y {|newCheck(x)|b",
        [("fix it", "a|if x == y {|oldCheck(x)|b")],
        "adapted",
    ),
    "that name without the title": ("a|b", "a|b", "a|if x == y {|new(x)|b", ["a|if x == y {|old(x)|b"], False),
    "that name, then undone": ("a|b", "a|b", "a|x = new(x)|b", [(TRAILER, "a|x = old(x)|b"), "a|b"], False),
    "that name with another operator": ("a|b", "a|b", "a|if x < new(y)|b", [(TRAILER, "a|if x > old(y)|b")], False),
    "that name with another number": ("a|b", "a|b", "a|x = new(y, 10)|b", [(TRAILER, "a|x = old(y, 20)|b")], False),
    "another truth value": ("a|b", "a|b", "a|safe = true|b", [(TRAILER, "a|safe = false|b")], False),
    "that name and half of the lines": ("a|b", "a|b", "a|x = new(x)|log(z)|b", [(TRAILER, "a|x = old(x)|b")], False),
    "that name, negated": ("a|b", "a|b", "a|x = allowed(x)|b", [(TRAILER, "a|x = !permitted(x)|b")], False),
    "another statement": ("a|b", "a|b", "a|if x == y {|break|b", [(TRAILER, "a|if x == y {|continue|b")], False),
    "another string": ("a|b", "a|b", 'a|x = mode("strict")|b', [(TRAILER, 'a|x = mode("lax")|b')], False),
    "another value in YAML": ("a|b", "a|b", "a|failurePolicy: Fail|b", [(TRAILER, "a|failurePolicy: Ignore|b")], False),
    "never taken": ("old", "old", "new", ["other"], False),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_the_lines_on_the_branch_decide(repo, name):
    base, before, after, versions, is_present = HISTORIES[name]

    def files(lines):
        return {"f": block(*filter(None, lines.split("|")))}

    repo.git("branch", "--force", "release-1", repo.commit("base", files(base)))
    repo.commit("groundwork", files(before))
    fix = repo.commit("fix it", files(after))
    with repo.on("release-1"):
        for version in versions:
            message, lines = version if isinstance(version, tuple) else ("update", version)
            repo.commit(message.format(fix=fix), files(lines))
    assert judged(repo, fix) == is_present


def test_lines_that_the_branch_took_and_moved_are_left_to_a_person(repo):
    """kubernetes-sigs/kubespray#12192, moved by #12221"""
    repo.git("branch", "--force", "release-1", repo.commit("base", {"f": block()}))
    fix = repo.commit("fix", {"f": block(*CHECK)})
    with repo.on("release-1"):
        repo.commit("take", {"f": block(*CHECK)})
        repo.commit("move", {"f": block() + "".join(f"{line}\n" for line in CHECK)})
    assert not judged(repo, fix)
    assert release.status(repo.path, branch="release-1").items[0].detail_code == "release-change-reworked"
    revert = repo.commit("think again", {"f": block()})
    assert not judged(repo, revert)
    (made,) = release.backport(repo.path, [revert], to=["release-1"], dry_run=True)
    assert [note.code for note in made.picks[0].typed_notes] == ["pick-deleted-lines-moved"]


@pytest.mark.parametrize(
    ("later", "is_present"), [({"new": None, "moved": numbered("new")}, True), ({"new": None}, False)]
)
def test_a_new_file_may_move_but_not_go(repo, later, is_present):
    fix = repo.commit("fix", {"new": numbered("new"), "a.txt": repo.edited("a.txt", {5: "fixed"})})
    with repo.on("release-1"):
        repo.git("cherry-pick", "-x", fix)
        repo.commit("later", later)
    assert judged(repo, fix) == is_present


@pytest.mark.parametrize(("later", "is_present"), [(b"\0fixed", True), (b"\0newer", False), (b"\0oldest", False)])
def test_a_binary_file(repo, later, is_present):
    repo.commit("first", {"bin": b"\0oldest"})
    repo.git("branch", "--force", "release-1", repo.commit("second", {"bin": b"\0old"}))
    fix = repo.commit("fix", {"bin": b"\0fixed"})
    with repo.on("release-1"):
        repo.commit("take", {"bin": b"\0fixed"})
        repo.commit("later", {"bin": later})
    assert judged(repo, fix) == is_present


def test_a_mode_is_part_of_the_change(repo):
    (repo.path / "a.txt").chmod(0o755)
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    with repo.on("release-1"):
        repo.edit("take the line", "a.txt", {5: "fixed", 6: "more"})
    assert not judged(repo, fix)


@pytest.mark.parametrize(
    ("fixed", "on_branch", "is_present"),
    [
        ("require x.io/a v1.2.0", "require x.io/a v1.3.0", True),
        ("require x.io/a v1.2.0", "require x.io/a v1.1.5", False),
        ("require x.io/a v1.0.0", "require x.io/a v1.3.0", False),
        ("", "require x.io/a v1.3.0", False),
        ("require x.io/a v1.2.0\nreplace x.io/b => x.io/c v1.0.0", "require x.io/a v1.3.0", False),
    ],
)
def test_a_change_to_only_go_mod(repo, fixed, on_branch, is_present):
    def module(text):
        return {"go.mod": f"module m\n\n{text}\n", "go.sum": f"{text} h1:x\n"}

    repo.git("branch", "--force", "release-1", repo.commit("base", module("require x.io/a v1.1.0")))
    fix = repo.commit("fix", module(fixed))
    with repo.on("release-1"):
        repo.commit("bump", module(on_branch))
    assert judged(repo, fix) == is_present


@pytest.mark.parametrize(
    ("before", "on_branch", "is_present"),
    [
        ("v1.0.0 h1:bad=", "v1.0.0 h1:bad=", False),
        ("v1.0.0/go.mod h1:x=", "v1.0.0/go.mod h1:x=", False),
        ("v1.0.0 h1:bad=", "v1.0.0 h1:good=", True),
        ("v1.0.0 h1:bad=", "v1.1.0 h1:other=", True),
    ],
    ids=["wrong", "absent", "corrected", "newer version"],
)
def test_a_newer_go_line_does_not_stand_for_a_checksum(repo, before, on_branch, is_present):
    def module(go, checksum):
        return {"go.mod": f"module m\n\ngo {go}\n\nrequire x.io/a {checksum[:6]}\n", "go.sum": f"x.io/a {checksum}\n"}

    repo.git("branch", "--force", "release-1", repo.commit("base", module("1.21", before)))
    fix = repo.commit("fix", module("1.22", "v1.0.0 h1:good="))
    with repo.on("release-1"):
        repo.commit("bump", module("1.23", on_branch))
    assert judged(repo, fix) == is_present


def test_a_vendored_change_that_is_left_to_tidying_is_not_present(repo):
    def vendored(text):
        return {"go.mod": "module m\n", "vendor/modules.txt": f"# x.io/a {text}\n", "vendor/x.io/a/a.go": f"{text}\n"}

    repo.git("branch", "--force", "release-1", repo.commit("base", vendored("v1.0.0")))
    repo.commit("bump", vendored("v1.1.0"))
    fix = repo.commit("fix", vendored("v1.1.1"))
    assert not judged(repo, fix)
    assert release.backport(repo.path, [fix], to=["release-1"], dry_run=True)[0].outcome == "resolved"


@pytest.mark.parametrize(
    ("taken", "outcome", "reasons"),
    [
        ("", "clean", ["carry", "carry", "carry"]),
        ("AB", "clean", ["upstream", "upstream", "carry"]),
        ("A", "clean", ["upstream", "carry", "carry"]),
        ("B", "present", ["reverted", "upstream", "upstream"]),
        ("ABR", "present", ["reverted", "upstream", "upstream"]),
    ],
)
def test_a_range_with_a_revert(repo, taken, outcome, reasons):
    commits = {"A": repo.edit("A", "a.txt", {5: "bad"}), "B": repo.edit("B", "a.txt", {15: "good"})}
    commits["R"] = repo.edit("think again", "a.txt", {5: "a.txt line 5"})
    with repo.on("release-1"):
        for name in taken:
            repo.git("cherry-pick", "-x", commits[name])
    assert judged(repo, "v1.0.0..main") == (outcome == "present")
    (made,) = release.backport(repo.path, ["v1.0.0..main"], to=["release-1"])
    assert (made.outcome, [pick.reason for pick in made.picks]) == (outcome, reasons)
    assert repo.git("diff", "main", made.branch or "release-1") == ""


def test_a_revert_follows_its_commit_across_a_move(repo):
    fix = repo.edit("fix", "a.txt", {5: "bad"})
    repo.git("mv", "a.txt", "moved.txt")
    repo.commit("move")
    revert = repo.edit("undo", "moved.txt", {5: "a.txt line 5"})
    (made,) = release.backport(repo.path, [fix, revert], to=["release-1"])
    assert repo.line(made.branch or "release-1", "a.txt", 5) == "a.txt line 5"


@pytest.mark.parametrize(("later", "is_present"), [("fix", True), ("fix, reworked", False), ("a.txt line 5", False)])
def test_a_pull_request_that_the_branch_squashed(repo, later, is_present):
    with repo.on("topic", "main"):
        repo.edit("first", "a.txt", {5: "draft", 20: "more"})
        repo.edit("second", "a.txt", {5: "fix"})
    repo.merge("topic", "Merge pull request #7 from someone/topic")
    with repo.on("release-1"):
        repo.edit("squashed", "a.txt", {5: "fix", 20: "more"})
        repo.edit("later", "a.txt", {5: later})
    assert judged(repo, "#7") == is_present


def test_a_later_move_does_not_vouch_for_the_lines_that_it_moves(repo):
    repo.edit("fix", "a.txt", {5: "fixed"})
    repo.git("mv", "a.txt", "moved.txt")
    move = repo.commit("move")
    with repo.on("release-1"):
        repo.git("cherry-pick", move)
    assert not judged(repo, "v1.0.0..main")
    (made,) = release.backport(repo.path, ["v1.0.0..main"], to=["release-1"])
    assert repo.git("diff", "main", made.branch) == ""


def test_the_commit_that_undid_it_is_named(repo):
    fix = repo.edit("fix", "a.txt", {5: "fixed"})
    with repo.on("release-1"):
        repo.git("cherry-pick", "-x", fix)
        undo = repo.edit("tidy up", "a.txt", {5: "a.txt line 5"})
    assert not judged(repo, fix)
    (note,) = release.backport(repo.path, [fix], to=["release-1"])[0].picks[0].typed_notes
    (item,) = release.status(repo.path, branch="release-1").items
    assert (note.code, note.fields, item.detail_code) == ("change-undone", {"commits": [undo]}, "release-change-undone")


def test_commits_on_adjacent_lines_that_the_branch_squashed(repo):
    for line in (5, 6, 7):
        repo.edit(f"fix line {line}", "a.txt", {line: f"fixed {line}"})
    with repo.on("release-1"):
        repo.edit("squashed", "a.txt", {line: f"fixed {line}" for line in (5, 6, 7)})
    assert judged(repo, "v1.0.0..main")


def test_a_new_file_may_grow_at_its_end(repo):
    fix = repo.commit("fix", {"new": "one\ntwo\n"})
    with repo.on("release-1"):
        repo.git("cherry-pick", fix)
        repo.commit("more", {"new": "one\ntwo\nthree\n"})
    assert judged(repo, fix)


def test_what_looks_like_a_copy_is_named_and_a_person_may_leave_the_commit_out(repo):
    fix = repo.edit("fix", "a.txt", {5: "limit(max, min)"})
    with repo.on("release-1"):
        copy = repo.edit("[1.0] fix (#9)", "a.txt", {5: "limit(min, max)"})
    (stopped,) = release.backport(repo.path, [fix], to=["release-1"])
    (note,) = stopped.picks[0].typed_notes
    assert (stopped.outcome, note.code, note.fields) == ("conflict", "claimed-copy-differs", {"commits": [copy]})
    (done,) = release.resume_backports(repo.path, "skip", reason="the copy will do")
    assert (done.outcome, done.problem) == ("skipped", None)
