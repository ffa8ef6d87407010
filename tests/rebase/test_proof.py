"""Histories on which a heuristic alone goes wrong give the right tree, and each cause covers no more than it should."""

import pytest

from kfork import rebase
from support.command import kfork
from support.repos import Repo, fates, numbered, resolve

CARRY = "UPSTREAM: <carry>: "


def step(repo, command, extra=""):
    repo.configure(f"[[rebase.regenerate]]\nname = 'generate'\nrun = '''{command}'''\n{extra}")


def unexplained(result):
    return {difference.path: list(difference.lines) for difference in result.proof.differences}


def test_a_change_of_two_pull_requests_stays_reverted(repo):
    for name in ("one", "two"):
        with repo.on(name, "fork"):
            repo.commit(f"{CARRY}feature {name}", {name: name})
            repo.edit(f"{CARRY}disable auth", "a.txt", {5: "auth: disabled"})
    for name in ("one", "two"):
        repo.merge(name, f"Merge branch {name}")
    repo.git("revert", "--no-edit", "one")
    repo.release()
    assert repo.apply().status == "finished"
    assert repo.show("new", "a.txt") == numbered("a.txt")
    assert {"one", "two"} <= set(repo.files("new"))


@pytest.mark.parametrize("message", ["Back out\n\nThis reverts commit {fix:.9} (fix, 2024-01-01).", "Think again"])
def test_a_backport_is_carried_if_upstream_took_it_back(repo, message):
    repo.edit("UPSTREAM: 123: fix", "a.txt", {10: "the fix"})
    with repo.upstream():
        fix = repo.edit("fix (#123)", "a.txt", {10: "the fix"})
        repo.commit(message.format(fix=fix), {"a.txt": numbered("a.txt")})
    assert repo.apply().status == "finished"
    assert repo.line("new", "a.txt", 10) == "the fix"


def test_a_carry_that_was_squashed_with_a_backport_is_carried(repo):
    with repo.upstream():
        fix = repo.edit("fix", "a.txt", {10: "the fix"})
    files = {"a.txt": repo.edited("a.txt", {10: "the fix"}), "tenants.txt": numbered("tenants")}
    repo.commit(f"{CARRY}tenants\n\n(cherry picked from commit {fix})", files)
    assert repo.apply().status == "finished"
    assert repo.show("new", "tenants.txt") == numbered("tenants")
    assert repo.line("new", "a.txt", 10) == "the fix"


def test_upstreams_fix_reaches_a_file_that_was_copied_and_then_deleted(repo):
    repo.commit(f"{CARRY}copy", {"moved/a.txt": repo.edited("a.txt", {1: "moved"})})
    repo.commit(f"{CARRY}delete", {"a.txt": None})
    with repo.upstream():
        repo.edit("fix", "a.txt", {20: "the fix"})
    assert repo.apply().status == "finished"
    assert "a.txt" not in repo.files("new")
    assert [repo.line("new", "moved/a.txt", number) for number in (1, 20)] == ["moved", "the fix"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("=> k8s.io/apiserver", "=> github.com/fork/apiserver"),
        ("example.com/lib v1.0.0", "example.com/lib v1.2.0"),
        ("go 1.22\n", "go 1.22\n\nexclude example.com/bad v1.0.0\n"),
    ],
)
def test_the_audit_names_a_lost_directive(repo, old, new):
    text = "module m\n\ngo 1.22\n\nrequire example.com/lib v1.0.0\n\n"
    text += "replace k8s.io/apiserver => k8s.io/apiserver v0.31.0\n"
    repo.share({"go.mod": text})
    lost = repo.commit(f"{CARRY}directive", {"go.mod": text.replace(old, new)})
    kept = repo.commit(f"{CARRY}other", {"other": "other"})
    repo.release()
    with repo.on("new", "v1.1.0"):
        repo.git("cherry-pick", kept)
    findings = rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").findings
    assert any(lost[:10] in finding.message and finding.severity == "error" for finding in findings)


@pytest.fixture
def differing(repo):
    """The backport has one line more than the fix that upstream merged."""
    repo.edit("UPSTREAM: 123: fix", "a.txt", {10: "the fix", 20: "only the fork's"})
    with repo.upstream():
        repo.edit("fix (#123)", "a.txt", {10: "the fix"})
    return repo


def test_a_drop_explains_only_the_lines_that_upstream_has(differing):
    lines = {"a.txt": ["-only the fork's", "+a.txt line 20"]}
    assert unexplained(differing.plan()) == lines
    result = differing.apply()
    assert (result.status, unexplained(result)) == ("unproven", lines)
    assert result.proof.differences[0].commits == (differing.id("fork"),)
    assert not differing.git("branch", "--list", "new")


def test_a_commit_that_mends_half_leaves_the_run_unproven(repo):
    lines = {10: "the fix", 20: "only the fork's"}
    repo.commit("UPSTREAM: 123: fix", {name: repo.edited(name, lines) for name in ("a.txt", "b.txt")})
    with repo.upstream():
        repo.commit("fix (#123)", {name: repo.edited(name, {10: "the fix"}) for name in ("a.txt", "b.txt")})
    work = Repo(repo.apply().worktree)
    work.edit(f"{CARRY}one", "a.txt", {20: "only the fork's"})
    assert list(unexplained(rebase.resume(repo.path))) == ["b.txt"]
    work.edit(f"{CARRY}two", "b.txt", {20: "only the fork's"})
    assert rebase.resume(repo.path).status == "finished"


def test_a_backport_that_upstream_reworked_is_explained(repo):
    backport = repo.edit("UPSTREAM: 123: fix", "a.txt", {10: "the first form of the fix"})
    with repo.upstream():
        repo.edit("fix (#123)", "a.txt", {10: "the first form of the fix"})
        repo.edit("improve", "a.txt", {10: "a better form"})
    result = repo.apply()
    assert (result.status, fates(result)) == ("finished", {backport: "upstream"})
    assert repo.line("new", "a.txt", 10) == "a better form"


@pytest.fixture
def patched(repo):
    repo.edit(f"{CARRY}patch", "a.txt", {5: "the fork's line"})
    with repo.upstream():
        repo.edit("change", "b.txt", {5: "upstream's line"})
    return repo


@pytest.mark.parametrize(
    ("command", "path"),
    [
        ("git checkout v1.0.0 -- a.txt", "a.txt"),
        ("git checkout v1.0.0 -- b.txt", "b.txt"),
        ("sed -i /fork/d a.txt", "a.txt"),
        ("rm a.txt", "a.txt"),
    ],
)
def test_a_step_may_not_take_a_change_back(patched, command, path):
    step(patched, command)
    result = patched.apply()
    assert (result.status, result.proof.unexplained) == ("unproven", [path])


@pytest.mark.parametrize("command", ["rm c.txt", "sed -i 's/line 20/line twenty/' a.txt", "echo made > new.txt"])
def test_a_step_may_write_something_new_or_remove_upstreams_file(patched, command):
    step(patched, command)
    result = patched.apply()
    assert (result.status, result.proof.overwritten) == ("finished", ())


def test_lines_that_a_generator_overwrites_are_named(patched):
    step(patched, "git checkout v1.0.0 -- a.txt", "outputs = ['a.txt']\n")
    result = patched.apply()
    [removed] = result.proof.overwritten
    assert result.status == "finished"
    assert (removed.path, removed.commit, removed.lines) == ("a.txt", patched.id("fork"), ("the fork's line",))


def functions(*names, extra=()):
    def function(name):
        lines = (f"prepare{name}(request)", *(line for own, line in extra if own == name), f"finish{name}(request)")
        return f"func {name}() {{\n" + "".join(f"\t{line}\n" for line in (f"start{name}()", *lines)) + "}\n\n"

    return "package p\n\n" + "".join(map(function, names))


PROFILED = 'package p\n\nimport _ "net/http/pprof"\n'


def kinds(result):
    return {difference.path: difference.kind for difference in result.proof.differences}


@pytest.mark.parametrize(
    ("base", "moved", "deleted", "path"),
    [
        ({"list": "a\nb\nc\nadmit\nd\n"}, {"list": "admit\na\nb\nc\nd\n"}, {"list": "a\nb\nc\nd\n"}, "list"),
        (
            {"a.go": functions("Get", "Debug", "Put")},
            {"a.go": functions("Get", "Put"), "debug.go": functions("Debug")},
            {"a.go": functions("Get", "Put")},
            "debug.go",
        ),
        (
            {"a.go": functions("Get", "Put", "List"), "debug.go": functions("Debug")},
            {"a.go": functions("Get", "Put", "List", "Debug"), "debug.go": None},
            {"debug.go": None},
            "a.go",
        ),
        ({"x": "on\na\nb\nc\non\nd\n"}, {"x": "on\na\non # Moved.\nb\nc\nd\n"}, {"x": "on\na\nb\nc\nd\n"}, "x"),
        ({"x": "a\nadmit\nb\n", "y": "c\n"}, {"x": "a\nb\n", "y": "admit\nc\n"}, {"x": "a\nb\n"}, "y"),
        (
            {"a.go": PROFILED, "b.go": functions("Get")},
            {"a.go": "package p\n", "b.go": PROFILED + functions("Get").removeprefix("package p\n")},
            {"a.go": "package p\n"},
            "b.go",
        ),
        (
            {"old": numbered("old") + "admit\nend\n"},
            {"old": None, "new": "admit\n" + numbered("old") + "end\n"},
            {"old": numbered("old") + "end\n"},
            "new",
        ),
    ],
)
@pytest.mark.parametrize("mover", ["upstream", "fork"])
def test_a_deletion_is_not_lost_when_the_other_side_moves_the_lines(repo, base, moved, deleted, path, mover):
    repo.diverge(base, *((moved, deleted) if mover == "upstream" else (deleted, moved)))
    result = repo.apply()
    assert (result.status, kinds(result)) == ("unproven", {path: "revived"})


@pytest.mark.parametrize(
    ("history", "path"),
    [
        ([{"debug.go": functions("Debug")}, {"a.go": functions("Get", "Put")}], "debug.go"),
        (
            [
                {"a.go": functions("Get", "Put"), "debug.go": functions("Debug")},
                {"debug.go": None, "x.go": functions("Debug").replace("startDebug()", "startDebug(ctx)")},
            ],
            "x.go",
        ),
        ([{"a.go": functions("Get", "Put")}, {"debug.go": functions("Debug")}], "debug.go"),
        ([{"a.go": functions("Get", "Put")}, {"a.go": functions("Get", "Put", "List", "Debug")}], None),
    ],
    ids=["copied and deleted", "moved and changed", "added again later", "added again to the file"],
)
def test_a_move_is_followed_through_upstreams_commits(repo, history, path):
    repo.share({"a.go": functions("Debug", "Get", "Put")})
    with repo.upstream():
        for files in history:
            repo.commit("change", files)
    repo.commit(f"{CARRY}no debugging", {"a.go": functions("Get", "Put")})
    assert kinds(repo.apply()) == ({path: "revived"} if path else {})


def test_a_new_file_with_the_same_licence_is_no_move(repo):
    header = "/*\nCopyright The Authors.\n\nLicensed under some licence with a long text.\n*/\n\npackage p\n"
    repo.diverge(
        {"a.go": header + "var a = 1\n", "b.go": functions("Get")}, {"a.go": None, "b.go": header}, {"a.go": None}
    )
    assert repo.apply().status == "finished"


def test_an_added_line_that_upstream_removed_beside_an_edit_is_not_upstreams(repo):
    added = {5: "a.txt line 5\nvalidate(request)"}
    repo.edit("UPSTREAM: 11: validate", "a.txt", added)
    with repo.upstream():
        repo.edit("validate (#11)", "a.txt", added)
        repo.edit("go back, and more", "a.txt", {6: None, 7: "a.txt line six"})
    assert repo.apply().status in ("conflict", "unproven")


@pytest.mark.parametrize("entry", ["- name: {}\n  image: {}\n{}", "  case {}:\n    serve({})\n  {}"])
def test_the_same_line_in_another_block_is_not_the_backport(repo, entry):
    def files(chosen):
        lines = {name: "  readOnlyRootFilesystem: true\n" if name == chosen else "  x: 1\n" for name in "abc"}
        return {"f": "top:\n" + "".join(entry.format(name, name, f"{lines[name]}") for name in "abc")}

    repo.diverge(files(None), files("a"), files("c"), "UPSTREAM: 11: harden")
    repo.git("tag", "--force", "v1.1.0", repo.git("commit-tree", "-p", "v1.0.0", "-m", "harden (#11)", "v1.1.0^{tree}"))
    assert list(unexplained(repo.apply())) == ["f"]


def test_a_step_may_not_remove_upstreams_line_beside_one_that_it_rewrites(patched):
    step(patched, "sed -i '/upstream/d; s/line 6/line six/' b.txt")
    assert unexplained(patched.apply()) == {"b.txt": ["-upstream's line"]}


def test_a_backport_that_upstream_undid_among_other_changes_is_not_upstreams(repo):
    repo.edit("UPSTREAM: 11: raise", "a.txt", {5: "raised"})
    with repo.upstream():
        repo.edit("raise (#11)", "a.txt", {5: "raised"})
        repo.edit("go back, and more", "a.txt", {5: "a.txt line 5", 6: "more"})
    assert repo.apply().status in ("conflict", "unproven")


def test_the_same_line_in_another_function_is_not_the_backport(repo):
    names, check = ("Get", "Put"), "authorizeOrReject(request)"
    repo.share({"a.go": functions(*names)})
    with repo.upstream():
        repo.commit("authorize (#11)", {"a.go": functions(*names, extra=[("Get", check)])})
    repo.commit("UPSTREAM: 11: authorize", {"a.go": functions(*names, extra=[("Put", check)])})
    assert unexplained(repo.apply()) == {"a.go": [f"-\t{check}"]}


def test_a_drop_does_not_excuse_undoing_upstreams_copy_of_its_line(repo):
    fixed = {5: "a.txt line 5\nthe fix"}
    repo.edit("UPSTREAM: <drop>: early", "a.txt", fixed)
    repo.edit(f"{CARRY}adapt", "a.txt", {6: "the fix, adapted"})
    repo.commit(f"{CARRY}restore", {"a.txt": numbered("a.txt"), "own": "x"})
    with repo.upstream():
        repo.edit("fix", "a.txt", fixed)
    assert unexplained(repo.apply()) == {"a.txt": ["-the fix"]}


def test_upstreams_change_to_a_file_that_the_fork_split_needs_a_person(repo):
    names = ("Get", "Put", "List")
    split = {"a.go": None} | {f"{name}.go": functions(name) for name in names}
    repo.diverge({"a.go": functions(*names)}, {"a.go": functions(*names, "Added")}, split)
    assert repo.apply().status == "conflict"


def module(version, rest=""):
    return {"go.mod": f"module m\n\nrequire example.com/lib {version}\n\ngo 1.22\n{rest}"}


def test_a_step_may_not_raise_what_the_fork_pinned(repo):
    repo.diverge(module("v1.2.0"), {"a.txt": "new"}, module("v1.1.0"))
    step(repo, "sed -i s/v1.1.0/v1.2.0/ go.mod")
    assert kinds(repo.apply()) == {"go.mod": "lines"}


def replaced(words):
    return module("v1.0.0", f"\nreplace example.com/lib {words}\n")


@pytest.mark.parametrize(
    ("upstream", "fork", "is_lost"),
    [
        (module("v1.1.0"), replaced("v1.0.0 => ../lib"), True),
        (replaced("v1.0.0 => ../lib"), module("v1.1.0"), True),
        (replaced("=> example.com/lib v1.0.1"), module("v1.1.0"), True),
        ({"go.mod": module("v2.0.0")["go.mod"].replace("lib ", "lib/v2 ")}, replaced("=> ../lib"), True),
        (module("v1.1.0"), {"go.work": "use .\n\nreplace example.com/lib v1.0.0 => ../lib\n"}, True),
        (replaced("=> example.com/lib v1.2.0"), module("v1.1.0"), False),
        (module("v1.1.0"), replaced("=> ../lib"), False),
        (module("v1.2.0"), replaced("=> example.com/lib v1.1.0"), True),
        (module("v1.2.0"), replaced("=> example.com/lib v0.9.0"), False),
        (replaced("v1.0.0 => ../upstreams"), replaced("=> ../forks"), True),
        (
            {"go.work": "use .\n\nreplace example.com/lib => example.com/lib v1.0.0\n"},
            replaced("=> example.com/lib v1.0.5"),
            True,
        ),
        ({"go.work": "use .\n\nreplace example.com/lib => ../upstreams\n"}, replaced("=> ../forks"), True),
    ],
)
def test_a_directive_that_has_lost_its_effect_is_lost(repo, upstream, fork, is_lost):
    repo.diverge(module("v1.0.0"), upstream, fork)
    assert kinds(repo.plan()) == ({"go.mod": "dead-replace"} if is_lost else {})


def audit_rules(repo):
    return [finding.rule for finding in rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").findings]


def test_the_audit_sees_a_line_that_upstream_removed_come_back(repo):
    repo.edit(f"{CARRY}patch", "a.txt", {5: "fork"})
    with repo.upstream():
        repo.edit("fix", "a.txt", {20: None})
    with repo.on("new", "v1.1.0"):
        repo.commit(f"{CARRY}patch", {"a.txt": repo.show("fork", "a.txt")})
    assert audit_rules(repo) == ["upstream-undone"]


def test_the_audit_sees_a_lost_change_of_order(repo):
    repo.edit(f"{CARRY}reorder", "a.txt", {5: "a.txt line 6", 6: "a.txt line 5"})
    repo.release()
    with repo.on("new", "v1.1.0"):
        repo.edit(f"{CARRY}something new", "a.txt", {20: "new"})
    assert audit_rules(repo) == ["hunk-lost"]


def test_the_audit_does_not_take_another_entry_for_a_lost_one(repo):
    gate = "{}: {{Default: true, PreRelease: featuregate.GA}},"
    repo.edit(f"{CARRY}gate", "a.txt", {5: "a.txt line 5\n" + gate.format("RouteAuth")})
    repo.release()
    with repo.on("new", "v1.1.0"):
        repo.edit(f"{CARRY}other gate", "a.txt", {20: "a.txt line 20\n" + gate.format("NodeSwap")})
    assert audit_rules(repo) == ["hunk-lost"]


@pytest.mark.parametrize(("resolution", "findings"), [("check(user, a, fork)", 1), ("check(admin, a, fork)", 0)])
def test_the_audit_sees_a_resolution_discard_upstreams_word(repo, resolution, findings):
    repo.diverge({"f": "check(user, a)\n"}, {"f": "check(admin, a)\n"}, {"f": "check(user, a, fork)\n"})
    with repo.on("new", "v1.1.0"):
        repo.commit(f"{CARRY}patch", {"f": f"{resolution}\n"})
    assert audit_rules(repo).count("upstream-undone") == findings


@pytest.mark.parametrize(
    ("base", "upstream", "rule"),
    [
        (replaced("=> ../lib"), module("v1.0.0"), "upstream-undone"),
        ({"list": "allow\ndeny\nend\n"}, {"list": "deny\nallow\nend\n"}, "upstream-undone"),
        ({"vendor/lib/a.go": "old\n"}, {"vendor/lib/a.go": "fixed\n"}, "derived-unchecked"),
    ],
)
def test_the_audit_sees_a_file_go_back_to_the_old_base(repo, base, upstream, rule):
    repo.diverge(base, upstream, {"own": "x"})
    with repo.on("new", "v1.1.0"):
        repo.commit(f"{CARRY}patch", base | {"own": "x"})
    assert audit_rules(repo) == [rule]


@pytest.mark.parametrize(
    ("upstream", "fork"),
    [
        ({"f": "a\nlog(token, request, user)\nb\n"}, {"f": "a\nb\n"}),
        ({"other": "x"}, {"f": None, "f.disabled": "a\nlog(token, request)\nb\n"}),
    ],
    ids=["a deletion that upstream reworded", "a rename"],
)
def test_the_audit_does_not_take_a_patch_that_is_left_out_for_upstreams(repo, upstream, fork):
    repo.diverge({"f": "a\nlog(token, request)\nb\n"}, upstream, fork)
    with repo.on("new", "v1.1.0"):
        repo.commit(f"{CARRY}other", {"own": "x"})
    assert [patch.fate for patch in rebase.audit(repo.path, "v1.0.0..fork", "v1.1.0..new").patches] == ["lost"]


def test_the_audit_sees_a_replace_hold_back_upstreams_upgrade(repo):
    repo.diverge(module("v1.0.0"), module("v1.2.0"), replaced("=> example.com/lib v1.1.0"))
    with repo.on("new", "v1.1.0"):
        repo.git("cherry-pick", "fork")
    assert audit_rules(repo) == ["dead-replace"]


@pytest.mark.parametrize("name", ["example/go.mod", "example/notes.txt"])
def test_the_audit_does_not_call_a_deletion_lost_if_the_file_stays_deleted(repo, name):
    repo.diverge({name: module("v1.0.0")["go.mod"]}, {name: module("v1.2.0")["go.mod"]}, {name: None})
    assert repo.apply().status == "finished"
    assert audit_rules(repo) == ["upstream-undone"]


def test_the_audit_finds_an_indirect_requirement_that_is_lower_again(repo):
    old, new = (f"\nrequire example.com/net {version} // indirect\n" for version in ("v0.7.0", "v0.17.0"))
    repo.diverge(module("v1.0.0", old), module("v1.0.0", new), module("v1.2.0", old))
    with repo.on("new", "v1.1.0"):
        repo.commit(f"{CARRY}patch", module("v1.2.0", old))
    assert audit_rules(repo) == ["upstream-undone"]


def test_the_audit_finds_a_conflict_that_was_committed_with_its_markers(conflicted):
    with conflicted.on("new", "v1.1.0"):
        conflicted.git("cherry-pick", "v1.0.0..fork", check=False)
        conflicted.git("add", "--all")
        conflicted.git("cherry-pick", "--continue")
    assert audit_rules(conflicted) == ["conflict-markers"]


def test_a_line_of_a_resolution_that_a_step_overwrites_is_named(repo):
    patch = repo.diverge(*({"d.yaml": f"image: {image}\n"} for image in ("up/x:1.0", "up/x:1.1", "corp/x:1.0")))
    step(repo, "echo image: up/x:v1.1.0 > d.yaml")
    resolve(repo.apply(), "d.yaml", "image: corp/x:1.1\n")
    (named,) = rebase.resume(repo.path).proof.overwritten
    assert (named.commit, named.lines) == (patch, ("image: corp/x:1.1",))


def test_a_line_of_ones_own_commit_that_a_step_overwrites_is_named(conflicted):
    step(conflicted, "echo size: 3 > own.yaml")
    stopped = conflicted.apply()
    resolve(stopped)
    work = Repo(stopped.worktree)
    work.git("commit", "--no-edit")
    own = work.commit("add a setting", {"own.yaml": "size: 2\n"})
    ran = kfork(conflicted.path, "rebase", "continue")
    assert f"your commit {own[:10]}" in ran.out
    assert "size: 2" in kfork(conflicted.path, "rebase", "report").out
