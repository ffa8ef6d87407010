"""go.mod by directive, and the tidying that follows."""

import zipfile
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kfork import rebase, release
from kfork.core.go import mod as gomod
from kfork.core.go.mod_edit import GoModEditor
from kfork.core.go.mod_merge import ModMergeError, merge_module_file
from support.command import kfork
from support.repos import Repo, fates, rules


def mod(*requires, go="1.22", rest=""):
    return f"module m\n\ngo {go}\n\nrequire (\n" + "".join(f"\t{line}\n" for line in requires) + f")\n{rest}"


def merged(*sides):
    return merge_module_file(*(side.encode() for side in sides)).decode()


def test_versions_sort_as_go_sorts_them():
    modules = "v0.0.0-20200101000000-abcdefabcdef v0.0.0 v1.2.0-alpha.2 v1.2.0-alpha.10 v1.2.0-rc.1 v1.2.0 v1.10.0"
    for versions in (modules + " v2.0.0+incompatible", "1.9 1.21 1.21rc1 1.21rc2 go1.21.0 1.21.10"):
        assert all(gomod.order(a) < gomod.order(b) for a, b in pairwise(versions.split()))
    assert gomod.order("master") is None


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "result"),
    [
        (["a v1.0.0"], ["a v1.1.0"], ["a v1.0.0", "b v1.0.0"], ["a v1.1.0", "b v1.0.0"]),
        (["c v1.0.0"], ["c v1.1.0"], ["// why", "b v1.0.0", "c v1.0.0"], ["// why", "b v1.0.0", "c v1.1.0"]),
        (["a v1.0.0"], ["a v1.9.0"], ["a v1.10.0"], ["a v1.10.0"]),
        (["a v1.0.0 // indirect"], ["a v1.2.0 // indirect"], ["a v1.1.0"], ["a v1.2.0"]),
        (["a v1.0.0"], ["a v1.2.0"], ["a v1.1.0 // CVE-1"], ["a v1.2.0 // CVE-1"]),
        (["a v1.0.0", "b v1.0.0"], ["b v1.0.0"], ["a v1.1.0", "b v1.0.0"], ["a v1.1.0", "b v1.0.0"]),
        (["a v1.0.0", "b v1.0.0"], ["a v1.0.0", "b v1.1.0"], ["b v1.0.0"], ["b v1.1.0"]),
    ],
)
def test_requirements(base, ours, theirs, result):
    assert merged(mod(*base), mod(*ours), mod(*theirs)) == mod(*result)


def test_the_forks_replaces_keep_their_block_and_comments():
    block = '\n// Our forks.\nreplace (\n\ta => ../a // local\n\t"b" v1.0.0 => example.com/b v1.0.1\n)\n'
    sides = mod("a v1.0.0"), mod("a v1.1.0", go="1.23.0"), mod("a v1.0.0", rest=block)
    assert merged(*sides) == mod("a v1.1.0", go="1.23.0", rest=block)
    assert merged(*(side.replace("\n", "\r\n") for side in sides)) == merged(*sides).replace("\n", "\r\n")


def test_workspace():
    def work(*folders):
        return "go 1.22\n\nuse (\n" + "".join(f"\t./{folder}\n" for folder in folders) + ")\n"

    assert merged(work("a"), work("a", "c"), work("a", "b")) == work("a", "b", "c")


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "why"),
    [
        ("replace a => a v1.0.0", "replace a => a v1.1.0", "replace a => ../a", "both sides changed `replace a`"),
        ("replace a => a v1.0.0", "", "replace a => ../a", "both sides changed"),
        ("", "replace a => a v1.1.0", "replace a => ../a", "both sides changed"),
        ("require a v1.2.0", "require a v1.3.0", "require a v1.1.0", "lowers `require a`"),
        ("require a v1.2.0", "require a v1.3.0", "require a v1.1.0 // indirect", "patch lowers"),
        ("require a v1.2.0", "require a v1.1.0", "require a v1.2.1", "is lower here"),
        ("go 1.24.0", "go 1.25.0", "go 1.22", "lowers `go`"),
        ("require a v1.0.0", "require a v1.1.0", "require a master", "can't be compared"),
        ("module a", "module b", "module c", "both sides changed"),
        ("go 1.22", "go 1.23", "go 1.22\n\n// A thought.\n", "belongs to no directive"),
        ("go 1.22", "go 1.23", "require (\na v1", "not closed"),
    ],
)
def test_what_needs_a_person(base, ours, theirs, why):
    with pytest.raises(ModMergeError, match=why) as raised:
        merged(base, ours, theirs)
    assert raised.value.reason.code.startswith("go-mod-merge-")
    assert str(raised.value.reason) == str(raised.value)


def test_the_editor_changes_only_what_it_is_told_to():
    file = gomod.parse(mod("// why a", "a v1.0.0 // CVE-1", "// why c", "c v1.0.0", "d   v1.0.0").encode())
    a, c, _ = file.of("require")
    editor = GoModEditor(file)
    editor.replace(a, a._replace(spelling="a v1.1.0"))
    editor.remove(c)
    for directive in gomod.parse(b"require b v1.0.0\nreplace a => ../a\n").directives:
        editor.add(directive)
    requires = ("// why a", "a v1.1.0 // CVE-1", "b v1.0.0", "d   v1.0.0")
    assert editor.render().decode() == mod(*requires, rest="\nreplace a => ../a\n")


versions = st.dictionaries(st.sampled_from("abcde"), st.integers(0, 2))


@given(versions, versions, versions)
def test_each_sides_minimums_are_met(base, ours, theirs):
    raised = [{**base, **{name: base.get(name, 0) + step for name, step in side.items()}} for side in (ours, theirs)]
    texts = (mod(*(f"{name} v1.{minor}.0" for name, minor in sorted(side.items()))) for side in (base, *raised))
    expected = {name: f"v1.{max(side.get(name, 0) for side in raised)}.0" for side in raised for name in side}
    assert gomod.parse(merged(*texts).encode()).requires == expected


@pytest.fixture
def project(repo, go, tmp_path, monkeypatch):
    """A vendoring module, whose dependencies come from a proxy in a folder. Upstream and the fork each raise one."""
    for name in "ab":
        folder = tmp_path / f"proxy/example.com/{name}/@v"
        folder.mkdir(parents=True)
        for version in ("v1.0.0", "v1.1.0", "v1.2.0"):
            (folder / f"{version}.mod").write_text(f"module example.com/{name}\n")
            (folder / f"{version}.info").write_text(f'{{"Version": "{version}"}}')
            with zipfile.ZipFile(folder / f"{version}.zip", "w") as archive:
                archive.writestr(f"example.com/{name}@{version}/x.go", f'package {name}\n\nconst V = "{version}"\n')
                archive.writestr(f"example.com/{name}@{version}/y.go", f"package {name}\n")
    monkeypatch.setenv("GOPROXY", (tmp_path / "proxy").as_uri())
    monkeypatch.setenv("GOMODCACHE", str(tmp_path / "modules"))
    monkeypatch.setenv("GOSUMDB", "off")

    def depend(a, b):
        repo.write({"go.mod": mod(f"example.com/a {a}", f"example.com/b {b}")})
        go(repo.path, "sh", "-ec", "go mod tidy; go mod vendor")

    repo.write({"m.go": 'package m\n\nimport (\n\t"example.com/a"\n\t"example.com/b"\n)\n\nconst V = a.V + b.V\n'})
    depend("v1.0.0", "v1.0.0")
    repo.share({})
    with repo.upstream():
        depend("v1.2.0", "v1.0.0")
        repo.commit("raise a")
    depend("v1.1.0", "v1.1.0")
    repo.commit("UPSTREAM: <carry>: raise both")
    return repo


def test_a_module_is_tidied_and_vendored_with_no_configuration_and_again_next_time(project, go):
    inner = "module inner\n\ngo 1.22\n\nrequire m v0.0.0\n\nreplace m => ../\n"
    project.write({"an example/go.mod": inner, "an example/x.go": 'package x\n\nimport _ "m"\n'})
    go(project.path / "an example", "go", "mod", "tidy")
    project.commit("UPSTREAM: <carry>: example")
    planned = project.plan()
    assert not planned.needs_a_person
    assert rules(planned) == {
        "go.mod": "go-mod",
        "go.sum": "go-sum",
        "vendor/modules.txt": "vendor",
        "vendor/example.com/a/x.go": "vendor",
    }
    report = project.apply(command="go build ./... && cd 'an example' && go build ./...")
    assert (report.status, report.put_off) == ("finished", ())
    assert project.subjects()[-2:] == [f"UPSTREAM: <drop>: tidy Go modules{end}" for end in ("", " in an example")]
    assert project.show("new", "go.mod") == mod("example.com/a v1.2.0", "example.com/b v1.1.0")
    assert "v1.0.0" not in project.show("new", "go.sum") + project.show("new", "vendor/modules.txt")

    project.release("v1.2.0")
    again = project.apply("v1.2.0", "newer", branch="new")
    assert list(fates(again).values()) == ["clean", "clean", "regenerated", "regenerated"]
    assert project.git("diff", "--name-only", "new", "newer") == "VERSION"


@pytest.mark.parametrize("then", ["continue", "skip"])
def test_it_is_not_finished_until_regeneration_has_run(project, then):
    assert kfork(project.path, "rebase", "apply", "--onto=v1.1.0", "--to=new", "--no-regenerate").code == 1
    status = kfork(project.path, "rebase", "status", "--format=json")
    assert (status.code, status.json["status"], "go.sum" in status.json["put_off"]) == (1, "needs-regeneration", True)
    assert "must still be regenerated" in kfork(project.path, "rebase", "status").out
    assert project.git("branch", "--list", "new") == ""
    done = kfork(project.path, "rebase", then)
    assert (done.code, "Not regenerated" in done.out) == (0, then == "skip")
    assert len(project.subjects()) == (1 if then == "skip" else 2)


def test_vendoring_keeps_a_hand_edit(project):
    project.commit("UPSTREAM: <carry>: hot fix", {"vendor/example.com/b/y.go": "package b\n\n// fixed\n"})
    report = project.apply()
    assert "// fixed" in project.show("new", "vendor/example.com/b/y.go")
    assert "hand edits" in " ".join(report.notes)


def test_conflict_in_a_hand_edit_of_vendor_needs_a_person(project):
    edit = project.commit("hot fix", {"vendor/example.com/a/x.go": 'package a\n\nconst V = "ours"\n'})
    assert fates(project.plan())[edit] == "conflict"


def test_at_a_stop_only_the_real_conflict_is_left(project):
    project.git("reset", "--soft", "HEAD^")
    project.edit("both", "a.txt", {5: "fork"})
    with project.upstream("v1.2.0"):
        project.edit("clash", "a.txt", {5: "upstream"})
    stopped = project.apply("v1.2.0")
    work = Repo(stopped.worktree)
    assert (stopped.stopped_at.conflicts, work.git("diff", "--name-only", "--diff-filter=U")) == (("a.txt",), "a.txt")
    work.write({"a.txt": "both\n"})
    work.git("add", "a.txt")
    assert [step.outcome for step in rebase.resume(project.path).steps] == ["committed"]


def test_a_step_that_claims_the_files_replaces_the_tidying(project):
    project.configure('[[rebase.regenerate]]\nname = "own"\nrun = "touch ran"\noutputs = ["go.*", "vendor"]\n')
    assert [step.name for step in project.apply().steps] == ["own"]


def test_a_bump_that_upstream_has_overtaken_is_dropped(repo):
    sides = ({"go.mod": mod(f"a v1.{n}.0"), "go.sum": f"a v1.{n}.0 h1:x\n"} for n in (0, 2, 1))
    patch = repo.diverge(*sides)
    assert fates(repo.plan()) == {patch: "empty"}


def test_a_hand_edit_of_vendor_is_kept_beside_a_bump_of_another_module(project, go):
    project.write({"go.mod": mod("example.com/a v1.2.0", "example.com/b v1.1.0")})
    go(project.path, "sh", "-ec", "go mod tidy; go mod vendor")
    project.commit("bump a, fix b", {"vendor/example.com/b/y.go": "package b\n\n// fixed\n"})
    assert project.apply().status == "finished"
    assert "// fixed" in project.show("new", "vendor/example.com/b/y.go")


def test_the_tidying_after_a_backport_is_tagged_on_a_tagged_fork(project):
    project.configure("check.series = true")
    (made,) = release.backport(project.path, ["fork"], to=["upstream"])
    assert project.subjects(f"upstream..{made.branch}")[-1] == "[upstream] UPSTREAM: <drop>: tidy Go modules"
