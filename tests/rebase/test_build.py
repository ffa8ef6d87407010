"""`--build` has Go type-check the result, traces its errors, and folds their fixes."""

import pytest

from kfork import rebase
from kfork.core import KforkError, Refusal
from kfork.project import rebase_report
from kfork.rebase.reporting.verdict import verdict
from support.command import kfork
from support.repos import Repo, patch_of

CARRY = "UPSTREAM: <carry>: "
MODULE = {"go.mod": "module example.com/m\n\ngo 1.22\n"}


def source(text):
    return f"package p\n\n{text}\n"


@pytest.fixture
def broken(repo, go):
    """Upstream changes a parameter's type, which syntax does not show, under the first of two patches."""
    repo.diverge(
        MODULE | {"p.go": source("func Wait(n int) {}")},
        {"p.go": source("func Wait(n string) {}")},
        {"own_test.go": source("func own() { Wait(1) }")},
    )
    repo.commit(f"{CARRY}later", {"later.go": source("var later int")})
    return repo


def test_an_error_in_a_test_is_traced_to_its_patch_and_upstreams_commit(broken):
    assert (broken.plan().breaks, broken.plan().built) == ((), None)
    before = broken.observable()
    planned = broken.plan(build=True)
    assert broken.observable() == before
    stopped = broken.apply(build=True)
    [found] = patch_of(stopped, broken.id("fork~")).breaks
    assert (found.path, found.line, found.symbol, found.upstream_commit) == (
        "own_test.go",
        3,
        "Wait",
        broken.id("v1.1.0"),
    )
    assert (stopped.status, stopped.built, planned.built, planned.breaks) == ("build-failed", False, False, (found,))
    assert planned.needs_a_person
    assert not broken.git("branch", "--list", "new")


@pytest.mark.parametrize(
    ("subject", "fold", "extra"),
    [(f"fixup! {CARRY}patch", False, []), ("mend", True, []), ("mend", False, ["mend"])],
)
def test_a_fix_joins_its_patch_if_that_is_asked(broken, subject, fold, extra):
    Repo(broken.apply(build=True).worktree).commit(subject, {"own_test.go": source('func own() { Wait("1") }')})
    result = rebase.resume(broken.path, fold=fold)
    assert (result.status, result.built, result.breaks) == ("finished", True, ())
    assert broken.subjects() == [f"{CARRY}patch", f"{CARRY}later", *extra]
    assert [patch.new_commit for patch in result.patches] == broken.git("rev-list", "--reverse", "v1.1.0..new").split()[
        :2
    ]
    assert ('"1"' in broken.show(result.patches[0].new_commit, "own_test.go")) == (not extra)


def test_one_fix_is_shared_out_among_the_patches(broken):
    broken.commit(f"{CARRY}last", {"last_test.go": source("func last() { Wait(2) }")})
    fixes = {f"{name}_test.go": source(f"func {name}() {{}}") for name in ("own", "last")}
    Repo(broken.apply(build=True).worktree).commit("mend both", fixes)
    first, _, last = rebase.resume(broken.path, fold=True).patches
    assert (first.by_hand, last.by_hand, last.new_commit) == (("own_test.go",), ("last_test.go",), broken.id("new"))


def test_a_fix_that_needs_a_later_patch_stays_a_commit(broken):
    fix = {"own_test.go": source("func own() {}"), "later.go": source("var later uint")}
    Repo(broken.apply(build=True).worktree).commit("mend", fix)
    result = rebase.resume(broken.path, fold=True)
    assert ([note.code for note in result.typed_notes], broken.subjects()[-1]) == (["fix-not-folded"], "mend")


def test_a_file_that_is_not_committed_does_not_mend_the_build(repo, go):
    repo.diverge(MODULE | {"p.go": source("var old int")}, {"p.go": source("")}, {"own.go": source("var _ = old")})
    work = Repo(repo.apply(build=True).worktree)
    work.write({"shim.go": source("var old int")})
    result = rebase.resume(repo.path)
    assert (result.built, [found.note.code for found in result.breaks if found.is_from_build]) == (
        False,
        ["break-not-committed"],
    )
    work.commit("mend")
    assert rebase.resume(repo.path).built


def test_a_skipped_build_is_not_called_built(broken):
    broken.apply(build=True, command="true")
    result = rebase.skip(broken.path)
    assert (result.status, result.built, len(result.breaks)) == ("finished", False, 1)


def test_an_error_in_upstreams_line_is_traced_to_the_patch_that_changed_the_callee(repo, go):
    commit = repo.diverge(
        MODULE | {"p.go": source("func Wait() {}")},
        {"caller.go": source("func call() { Wait() }")},
        {"p.go": source("func Wait(tenant string) {}")},
    )
    repo.commit(f"{CARRY}later", {"p.go": source("func Wait(cluster string) {}")})
    [found] = repo.apply(build=True).breaks
    assert (found.path, found.patch, found.upstream_commit) == ("caller.go", commit, repo.id("v1.1.0"))


@pytest.mark.parametrize(
    "workspace", [{}, {"go.work": "go 1.22\n\nuse .\n"}, {"go.work": "go 1.22\n\nuse .\nuse ./sub\n"}]
)
def test_every_module_is_built(repo, go, workspace):
    base = MODULE | workspace | {"p.go": source(""), "sub/go.mod": "module example.com/sub\n\ngo 1.22\n"}
    base |= {"sub/p.go": source("var N int"), "testdata/go.mod": "wrong on purpose"}
    repo.diverge(base, {"sub/p.go": source("var N string")}, {"sub/own.go": source("var _ int = N")})
    assert [(found.path, found.upstream_commit) for found in repo.apply(build=True).breaks] == [
        ("sub/own.go", repo.id("v1.1.0"))
    ]


def test_a_build_without_go_is_refused_before_it_starts(conflicted, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: None)
    with pytest.raises(KforkError) as raised:
        conflicted.apply(build=True)
    assert (raised.value.code, conflicted.apply().status) == ("build-needs-go", "conflict")


def test_a_tree_with_no_module_is_not_built(repo, go):
    repo.diverge({"p.go": source("")}, {"a.txt": "new"}, {"own.go": source("")})
    result = repo.apply(build=True)
    assert (result.built, [found.note.code for found in result.breaks]) == (False, ["break-no-module"])


def test_a_plan_is_not_built_while_go_code_conflicts(repo):
    repo.diverge(*(MODULE | {"p.go": source(f"var n = {n}")} for n in range(3)))
    result = repo.plan(build=True)
    assert (result.built, [note.code for note in result.typed_notes]) == (None, ["plan-not-built"])


def test_the_settings_give_the_defaults(broken):
    broken.configure("[rebase]\nbuild = true\nexec = ['true', 'test -e missing']\n")
    assert broken.apply().status == "build-failed"
    rebase.abort(broken.path)
    assert broken.apply(build=False).status == "exec-failed"
    rebase.abort(broken.path)
    result = broken.apply(build=False, command="true")
    assert (result.status, result.built) == ("finished", True)


def test_a_fix_at_a_failed_command_joins_the_patch_that_broke_it(repo):
    repo.commit(f"{CARRY}breaks", {"broken": "x", "own": "x"})
    repo.commit(f"{CARRY}later", {"later": "x"})
    repo.release()
    Repo(repo.apply(command="test ! -e broken").worktree).commit("mend", {"broken": None})
    assert rebase.resume(repo.path, fold=True).status == "finished"
    assert (repo.subjects(), "broken" in repo.files("new~")) == ([f"{CARRY}breaks", f"{CARRY}later"], False)


def test_fold_is_refused_at_a_conflict(conflicted):
    conflicted.apply()
    with pytest.raises(Refusal) as raised:
        rebase.resume(conflicted.path, fold=True)
    assert raised.value.code == "fold-at-wrong-stop"


def test_a_command_that_was_interrupted_can_be_skipped(repo, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    repo.commit(f"{CARRY}patch", {"own": "x"})
    repo.release()
    monkeypatch.setattr("kfork.rebase.engine.exec_check.run_step", interrupt)
    with pytest.raises(KeyboardInterrupt):
        repo.apply(command="sleep 1000")
    result = rebase.skip(repo.path)
    assert (result.status, result.built, result.typed_notes[-1].code) == ("finished", None, "exec-skipped")


def test_a_module_that_a_person_could_not_tidy_is_named_as_not_built(repo, go):
    def example(version):
        return {"example/go.mod": f"module example.com/example\n\ngo 1.22\n\nrequire example.com/gone {version}\n"}

    files = MODULE | {"p.go": source(""), "example/p.go": source('import _ "example.com/gone"')}
    repo.diverge(files | example("v1.0.0"), example("v1.1.0"), example("v1.2.0"))
    assert repo.apply(build=True).status == "step-failed"
    result = rebase.skip(repo.path)
    assert (result.status, result.built, result.modules_not_built) == ("finished", True, ("example",))
    report = rebase_report(repo.path)
    assert report.modules_not_built == ("example",)
    assert "report-verdict-built-in-part" in [statement.note.code for statement in verdict(report)]


def test_patch_files_are_built_on_request(broken, tmp_path):
    rebase.export_patches(broken.path, tmp_path / "patches", old_base="v1.0.0")

    def apply(**options):
        return rebase.apply_patches(broken.path, tmp_path / "patches", onto="v1.1.0", to="new", **options)

    assert (apply(dry_run=True).built, apply(dry_run=True, build=True).built) == (None, False)
    assert apply(build=True).status == "build-failed"


def test_a_plan_that_builds_says_what_it_is_doing_on_stderr(broken):
    broken.configure("rebase.build = true")
    ran = kfork(broken.path, "rebase", "plan", "--onto=v1.1.0", "--format=json")
    assert [line.split()[0] for line in ran.err.splitlines()] == ["Planning.", "Checking", "Building"]
    assert ("--no-build" in ran.err, ran.json["built"]) == (True, False)
    assert kfork(broken.path, "rebase", "plan", "--onto=v1.1.0", "--no-build").err == ""
