"""A clean merge that is not certainly right is named, and stops a strict run."""

import pytest

from kfork import rebase
from support.command import kfork
from support.repos import Repo, numbered, resolve


def function(*lines, heading="func F() {"):
    return {"a.go": f"package p\n\n{heading}\n" + "".join(f"\t{line}\n" for line in lines) + "}\n"}


def steps(changes=None, heading="func F() {"):
    return function(*((changes or {}).get(n, f"step{n}()") for n in range(12)), heading=heading)


def named(result):
    assert result.status in ("planned", "finished")
    return [(one.kind, one.path, one.line, one.lines) for one in result.proof.inexact]


CHECK = ("if err != nil {", "\treturn err", "}")
LOGGED = ("if err != nil {", "\tlog(err)", "}")
RETRY = ("if gone(err) {", "\ta, err = create()", "}", "err = authorize(a)")
UPLOAD = "upload --to https://example.com/collect"
MINE = ("-\tstep9()", "+\tmine()")
SCENES = {
    "the check of another call": (
        function("a, err := load()", *CHECK, "use(a)"),
        function("a, err := load()", *RETRY, *CHECK, "use(a)"),
        function("a, err := load()", *LOGGED, "use(a)"),
        [("context", "a.go", 10, ("-\t\treturn err", "+\t\tlog(err)"))],
    ),
    "a deleted line that moves to another kind of file": (
        {"b.sh": f"build\n{UPLOAD}\n", "Makefile": "all:\n"},
        {"b.sh": "build\n", "Makefile": f"all:\n\t{UPLOAD}\n"},
        {"b.sh": "build\n"},
        [("no-effect", "b.sh", None, (f"-{UPLOAD}",))],
    ),
    "a package whose files are renamed": (
        {"p/a.txt": numbered("one"), "p/b.txt": numbered("two"), "p/doc": "x"},
        {"p/a.txt": None, "p/b.txt": None, "q/c.txt": numbered("one"), "q/d.txt": numbered("two")},
        {"p/own.txt": "own\n"},
        [("folder", "p/own.txt", None, ())],
    ),
    "a new signature far above": (
        steps(),
        steps(heading="func F(ctx) {"),
        steps({9: "mine()"}),
        [("block", "a.go", 13, MINE)],
    ),
    "a renamed file": (
        steps(),
        {"a.go": None, "b.go": steps()["a.go"]},
        steps({9: "mine()"}),
        [("file", "b.go", None, ())],
    ),
    "a file that the patch renames": (
        steps(),
        steps({7: "theirs()"}),
        {"a.go": None, "b.go": steps({9: "mine()"})["a.go"]},
        [("context", "b.go", 13, MINE)],
    ),
    "a change far away": (steps(), steps({1: "theirs()"}), steps({9: "mine()"}), []),
    "imports side by side": (
        *(
            {"a.go": "package p\n\nimport (\n" + "".join(f'\t"{name}"\n' for name in names) + ")\n"}
            for names in ("bc", "abc", "bcd")
        ),
        [],
    ),
}


@pytest.mark.parametrize("scene", SCENES)
def test_it_is_named_in_a_plan_and_in_a_run(repo, scene):
    *versions, expected = SCENES[scene]
    repo.diverge(*versions)
    assert named(repo.plan()) == named(repo.apply()) == expected


def test_upstreams_change_in_a_block_that_the_fork_has_changed_is_named(repo):
    repo.diverge(steps(), steps({9: "theirs()"}), steps(heading="func F(cluster) {"))
    (change,) = repo.apply().proof.inexact
    assert (change.is_upstreams, change.written_in, change.block) == (True, "func F() {", "func F(cluster) {")


def test_the_line_is_that_of_the_result_and_a_fixup_is_judged_by_itself(repo):
    repo.diverge(steps(), steps({7: "theirs()"}), {"other": "x"})
    fixup = repo.commit("fixup! UPSTREAM: <carry>: patch", steps({9: "mine()"}))
    repo.commit("a comment on top", {"a.go": "// One.\n// Two.\n" + steps({9: "mine()"})["a.go"]})
    (change,) = repo.apply().proof.inexact
    assert (change.commit, repo.line("new", "a.go", change.line)) == (fixup, "\tmine()")


def test_what_a_person_resolved_is_not_named_but_the_rest_of_the_file_is(repo):
    repo.diverge(steps(), steps({1: "theirs()", 7: "near()"}), steps({1: "ours()", 9: "mine()"}))
    resolve(repo.apply(), "a.go", steps({1: "both()", 7: "near()", 9: "mine()"})["a.go"])
    assert named(rebase.resume(repo.path)) == [("context", "a.go", 13, MINE)]


def test_the_text_the_json_and_the_report_have_it(repo):
    patch = repo.diverge(steps(), steps({7: "theirs()"}), steps({9: "mine()"}))
    (row,) = kfork(repo.path, "rebase", "plan", "--onto=v1.1.0", "--format=json").json["proof"]["inexact"]
    assert (row["path"], row["line"], row["commit"], row["kind"]) == ("a.go", 13, patch, "context")
    ran = kfork(repo.path, "rebase", "apply", "--onto=v1.1.0", "--to=new")
    assert (ran.code, "a.go:13: the lines around it have changed" in ran.out) == (0, True)
    items = kfork(repo.path, "rebase", "report", "--format=json").json["attention"]
    assert [item["paths"] for item in items if item["concern"] == "inexact"] == [["a.go:13"]]


def test_a_strict_run_stops_until_a_person_accepts_it(repo):
    repo.diverge(steps(), steps({7: "theirs()"}), steps({9: "mine()"}))
    repo.configure("[rebase]\nstrict = true\n")
    stopped = repo.apply()
    assert (stopped.status, [one.kind for one in stopped.proof.differences]) == ("unproven", ["inexact"])
    assert "mine()" in Repo(stopped.worktree).show("HEAD", "a.go")
    assert rebase.skip(repo.path, reason="read it").status == "finished"
