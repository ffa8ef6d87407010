"""A clean merge that is not certainly right is named, and stops a strict run."""

import pytest

from kfork import rebase
from support.command import kfork
from support.repos import Repo, numbered, resolve


def function(*lines, heading="func F() {"):
    return {"a.go": f"package p\n\n{heading}\n" + "".join(f"\t{line}\n" for line in lines) + "}\n"}


def steps(changes=None, heading="func F() {"):
    return function(*((changes or {}).get(n, f"step{n}()") for n in range(12)), heading=heading)


def functions(first, second):
    return {"a.go": first["a.go"] + second["a.go"].removeprefix("package p\n")}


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
        [("folder", "p", None, ("+p/own.txt",))],
    ),
    "a new subfolder in a folder that has moved": (
        {"p/a.txt": numbered("one")},
        {"p/a.txt": None, "q/c.txt": numbered("one")},
        {"p/own/own.txt": "own\n"},
        [("folder", "p", None, ("+p/own/own.txt",))],
    ),
    "upstream's file in a folder that the fork has left": (
        {"p/a.txt": numbered("one"), "p/b.txt": numbered("two"), "p/doc": "x"},
        {"p/new.txt": "new\n"},
        {"p/a.txt": None, "p/b.txt": None, "q/c.txt": numbered("one"), "q/d.txt": numbered("two")},
        [("folder", "p", None, ("+p/new.txt",))],
    ),
    "one line in several functions": (
        functions(steps(heading="func A() {"), steps()),
        functions(steps(heading="func A() {"), steps({7: "theirs()"})),
        functions(steps({9: "mine()"}, heading="func A() {"), steps({9: "mine()"})),
        [("context", "a.go", 28, MINE)],
    ),
    "a new signature far above": (
        steps(),
        steps(heading="func F(ctx) {"),
        steps({9: "mine()"}),
        [("block", "a.go", 13, MINE)],
    ),
    "a file that gets a build constraint": (
        steps(),
        {"a.go": "//go:build !linux\n\n" + steps()["a.go"], "a_linux.go": steps()["a.go"]},
        steps({9: "mine()"}),
        [("block", "a.go", 15, MINE)],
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
    assert (stopped.status, [one.kind for one in stopped.proof.differences]) == ("unproven", ["strict"])
    assert "mine()" in Repo(stopped.worktree).show("HEAD", "a.go")
    assert rebase.skip(repo.path, reason="read it").status == "finished"


def test_a_persons_own_fix_ends_a_strict_stop(repo):
    repo.diverge(steps(), steps({7: "theirs()"}), steps({9: "mine()"}))
    repo.configure("[rebase]\nstrict = true\n")
    Repo(repo.apply().worktree).commit("mend", steps({7: "theirs()", 1: "mine()"}))
    assert rebase.resume(repo.path).status == "finished"


def test_a_rules_choice_stops_only_a_strict_run(repo):
    repo.diverge(steps(), steps({7: "theirs()"}), {"a.go": None})
    assert not repo.plan().needs_a_person
    repo.configure("[rebase]\nstrict = true\n")
    assert repo.plan().proof.unexplained == ["a.go"]


def test_a_common_line_in_a_conflict_hides_no_other_hunk(repo):
    check = "\n\t".join(("if denied() {", "\treturn err", "}"))
    repo.diverge(steps(), steps({1: "theirs()", 7: "near()"}), steps({1: "\treturn err", 9: check}))
    resolve(repo.apply(), "a.go", steps({1: "\treturn err", 7: "near()", 9: check})["a.go"])
    assert [one.line for one in rebase.resume(repo.path).proof.inexact] == [13]


def test_a_dropped_patchs_absence_is_not_put_down_to_upstream(repo):
    repo.diverge(steps(), {"other": "x"}, steps({9: "debug()"}), subject="UPSTREAM: <drop>: debug")
    repo.commit("a cluster", steps({9: "debug()"}, heading="func F(cluster) {"))
    assert named(repo.apply()) == []


@pytest.mark.parametrize("is_picked", [False, True])
def test_a_deletion_that_upstream_made_too_is_named_unless_it_picked_the_patch(repo, is_picked):
    repo.share({"b.sh": f"build\n{UPLOAD}\n", "Makefile": "all:\n"})
    patch = repo.commit("no uploads", {"b.sh": "build\n"})
    with repo.upstream():
        repo.commit("upload from make", {"Makefile": "all:\n\tupload --to $(URL)\n"})
        repo.git("cherry-pick", patch) if is_picked else repo.commit("clean up", {"b.sh": "build\n"})
    result = repo.apply()
    assert result.patches[0].reason == "upstream"
    assert named(result) == ([] if is_picked else [("no-effect", "b.sh", None, (f"-{UPLOAD}",))])


def test_a_patch_file_without_a_base_is_named_or_refused(repo, tmp_path):
    repo.diverge(steps(), steps(heading="func F(ctx) {"), steps({9: "mine()"}))
    repo.git("format-patch", "-1", f"--output-directory={tmp_path / 'patches'}")
    command = ("patches", "apply", tmp_path / "patches", "--onto=v1.1.0", "--dry-run", "--format=json")
    assert "Check where they went" in kfork(repo.path, *command[:-1]).out
    repo.configure("[rebase]\nstrict = true\n")
    ran = kfork(repo.path, *command)
    assert (ran.code, ran.json["error"]["code"]) == (1, "patch-doubtful-and-strict")


@pytest.mark.parametrize("is_renamed", [False, True])
def test_a_record_is_named_if_its_place_has_changed(repo, is_renamed):
    repo.diverge(steps(), steps({9: "theirs()"}), steps({9: "mine()"}))
    resolve(repo.apply(), "a.go", steps({9: "both()"})["a.go"])
    rebase.resume(repo.path)
    with repo.upstream("v1.2.0"):
        repo.commit("more", steps({9: "theirs()"}, heading="func F(ctx) {") if is_renamed else {"other": "x"})
    expected = [("block", "a.go", 13, ("-\ttheirs()", "+\tboth()"))]
    assert named(repo.apply("v1.2.0", "newer")) == (expected if is_renamed else [])


def test_a_follow_up_that_cites_its_backports_number_is_not_taken_for_it(repo):
    fix = steps({2: "step2()\n\tauthorize()", 9: "step9()\n\tphoneHome()"})
    repo.share(steps())
    repo.commit("UPSTREAM: 12: fix", fix)
    repo.commit("UPSTREAM: 12: no calls home", steps({2: "step2()\n\tauthorize()", 9: "step9()\n\tlog()"}))
    with repo.upstream():
        repo.commit("fix (#12)", fix)
    assert [patch.reason for patch in repo.apply().patches] == ["upstream", "carry"]
    assert "phoneHome" not in repo.show("new", "a.go")


def test_a_strict_run_stops_where_upstreams_fix_wins_over_a_revert(repo):
    repo.diverge(steps(), steps({9: "fix()"}), steps({9: "fix()"}), subject="UPSTREAM: 12: fix")
    repo.commit("a careless bump", steps() | {"other": "x"})
    assert not repo.plan().needs_a_person
    repo.configure("[rebase]\nstrict = true\n")
    assert "a.go" in repo.plan().proof.unexplained


SETTINGS = numbered("key").replace(" line ", "").replace("\n", ": x\n")


@pytest.mark.parametrize(
    ("base", "upstream", "patch", "warning"),
    [
        ({"m/a": "a\n"}, {"m/a": None, "n/a": "a\n"}, {"m/own/b": "b\n"}, "adds files to m,"),
        (steps(), {"a.go": steps()["a.go"] * 2}, steps({5: "mine()"}), "more than one place"),
        ({"m/a": "a\n"}, {"m/a": None, "n/a": "a\n"}, {"own/b": "b\n"}, None),
        (
            {"c.yaml": SETTINGS},
            {"c.yaml": SETTINGS + "open: true\n"},
            {"c.yaml": "open: false\n" + SETTINGS},
            "a setting",
        ),
        ({"c.yaml": SETTINGS}, {"c.yaml": SETTINGS + "open: true\n"}, {"c.yaml": "mine: false\n" + SETTINGS}, None),
    ],
)
def test_a_plain_diff_without_a_base_is_doubted_where_it_has_no_effect(repo, tmp_path, base, upstream, patch, warning):
    repo.diverge(base, upstream, patch)
    lines = repo.raw("diff", "HEAD^", "HEAD").splitlines(keepends=True)
    (tmp_path / "patches").mkdir()
    (tmp_path / "patches/a.patch").write_bytes(b"".join(line for line in lines if not line.startswith(b"index ")))
    repo.configure("[rebase]\nstrict = true\n")
    ran = kfork(repo.path, "patches", "apply", tmp_path / "patches", "--onto=v1.1.0", "--dry-run")
    assert (ran.code, (warning or "") in ran.err) == (1 if warning else 0, True)


@pytest.mark.parametrize("had_the_order", [False, True])
def test_a_backport_that_upstream_has_in_another_order_stops_unless_upstream_changed_that(repo, had_the_order):
    ours, theirs = (steps({5: "step5()\n\t" + "\n\t".join(["authorize()", "write()"][::step])}) for step in (1, -1))
    # Another function makes the same calls.
    other = function("authorize()", "write()", heading="func A() {")
    base, ours, theirs = (functions(other, one) for one in (steps(), ours, theirs))
    repo.share(base)
    repo.commit("UPSTREAM: 12: write", ours)
    with repo.upstream():
        repo.commit("write (#12)", ours if had_the_order else theirs)
        repo.commit("later", theirs)
    proof = repo.apply().proof
    (found,) = proof.inexact if had_the_order else proof.differences
    assert (proof.holds, found.kind, found.lines) == (
        had_the_order,
        "order",
        ("-\tauthorize()", " \twrite()", "+\tauthorize()"),
    )


@pytest.mark.parametrize("has_step", [False, True])
def test_a_generated_file_is_named_unless_a_step_makes_it_again(repo, has_step):
    def generated(files):
        return {"a.go": "// Code generated by gen. DO NOT EDIT.\n" + files["a.go"]}

    repo.diverge(*map(generated, (steps(), steps({7: "theirs()"}), steps({9: "mine()"}))))
    repo.configure('[[rebase.regenerate]]\nname = "gen"\nrun = "echo >>a.go"\n' * has_step)
    assert len(named(repo.plan())) == len(named(repo.apply())) == (not has_step)


def test_a_strict_run_does_not_repeat_a_skip_unasked(conflicted):
    conflicted.apply()
    rebase.skip(conflicted.path, reason="upstream checks that")
    conflicted.configure("[rebase]\nstrict = true\n")
    assert conflicted.apply(to="again").proof.unexplained == ["a.txt"]


@pytest.mark.parametrize(
    ("ours", "theirs", "is_named"),
    [
        (["a: 1,", "b: 2,", "c: 3,"], ["b: 2,", "a: 1,", "c: 3,"], False),
        (["// +optional", "B int", "C int"], ["B int", "// +optional", "C int"], True),
    ],
)
def test_a_backports_keyed_entries_may_have_any_order_but_not_its_markers(repo, ours, theirs, is_named):
    repo.share(function())
    repo.commit("UPSTREAM: 12: fields", function(*ours))
    with repo.upstream():
        repo.commit("fields (#12)", function(*theirs))
    assert [kind for kind, *_ in named(repo.apply())] == ["order"] * is_named
