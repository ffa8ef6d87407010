"""Several repositories move in dependency order, each against the others' branches that are not pushed yet."""

import json
import shutil
from pathlib import Path

import pytest

from kfork import bump
from kfork.bump.together.versions import version_at
from kfork.core.errors import KforkError
from kfork.core.git import Repository
from support.command import kfork
from support.kubernetes_modules import FORK, FORK_OLD, OLD, PATCH, go_mod, library, root_module, staging
from support.repos import Repo

# With `.git` in its path, Go can fetch it from git alone, which the tests point at a folder.
LIB = "example.com/lib.git"
BROKEN = 'package a\n\nimport "k8s.io/client-go/queue"\n\nfunc A(q *queue.Queue) { q.Run(1) }\n'


def publish(world, repo, module):
    world.publish(module, "v1.0.0", {path: repo.show("main", path) for path in ("go.mod", "uses.go")})
    repo.git("tag", "v1.0.0")


def top(world, *names):
    (world.home / "kfork.toml").write_text("".join(f'[[repository]]\npath = "{name}"\n' for name in names))
    return world.home


def lib_and_app(world, lib_files=None):
    lib = world.project(lib_files, "lib.git")
    publish(world, lib, LIB)
    return lib, world.project(requires={LIB: "v1.0.0", "k8s.io/client-go": OLD})


def apply(folder, **options):
    return bump.apply(folder, kubernetes="v1.32.3", to="new", **options)


def states(result):
    return [(run.name, run.status) for run in result.repositories]


def from_git(monkeypatch, world, repo):
    """Have Go fetch LIB from a repository, as it would once that is pushed, into an empty cache."""
    shutil.rmtree(world.home / "modules")
    monkeypatch.setenv("GOPRIVATE", LIB)
    for address in ("https://example.com/lib", "https://example.com/lib.git"):
        repo.git("config", "--global", "--add", f"url.{repo.path.as_uri()}.insteadOf", address)


def test_the_pin_of_an_unpushed_commit_is_the_one_that_go_gives_the_pushed_one(world, monkeypatch):
    lib, app = lib_and_app(
        world, {"own/vendor/x/x.go": "package x\n", "sub/go.mod": go_mod("example.com/sub"), "é.txt": "\r\n"}
    )
    result = apply(top(world, "app", "lib.git"))
    assert (states(result), result.needs_a_person) == ([("lib.git", "finished"), ("app", "finished")], False)
    [pin] = result.repositories[1].unpublished
    assert (pin.module, pin.version[-12:], pin.published) == (LIB, lib.id("new")[:12], None)
    assert "replace" not in app.show("new", "go.mod")

    from_git(monkeypatch, world, lib)
    app.git("switch", "new")
    assert json.loads(world.go(app.path, "go", "list", "-m", "-json", f"{LIB}@new").stdout)["Version"] == pin.version
    world.go(app.path, "go", "mod", "tidy")
    assert app.git("status", "--short") == ""


def test_status_says_which_published_revision_to_pin(world):
    lib, _ = lib_and_app(world)
    folder = top(world, "app", "lib.git")
    apply(folder, build=False)
    squashed = lib.git("commit-tree", "new^{tree}", "-p", "main", "-m", "squashed")
    lib.git("update-ref", "refs/remotes/origin/main", squashed)
    assert [pin.published for pin in bump.status(folder).repositories[1].unpublished] == [squashed]
    lib.git("update-ref", "refs/remotes/origin/new", "new")
    assert bump.status(folder).repositories[1].unpublished == ()


def test_a_stop_holds_up_the_later_ones_until_continue(world):
    lib, app = lib_and_app(world, {"a/a.go": BROKEN})
    folder = top(world, "app", "lib.git")
    result = apply(folder)
    assert states(result) == states(bump.status(folder)) == [("lib.git", "build-failed"), ("app", "pending")]
    assert states(apply(folder)) == states(result)
    Repo(result.repositories[0].result.run.worktree).commit("fix", {"a/a.go": BROKEN.replace("1", '1, ""')})
    assert kfork(folder, "bump", "continue", "--format=json").json["status"] == "finished"
    assert lib.id("new")[:12] in app.show("new", "go.mod")


def test_the_same_request_takes_up_the_finished_branches_after_an_abort(world):
    lib, app = lib_and_app(world)
    app.commit("break", {"a/a.go": BROKEN})
    folder = top(world, "app", "lib.git")
    apply(folder)
    made = lib.id("new")
    assert states(bump.abort(folder)) == [("lib.git", "finished"), ("app", "aborted")]
    assert bump.status(folder) is None
    app.commit("mend", {"a/a.go": None})
    assert (apply(folder).status, lib.id("new")) == ("finished", made)


def test_a_pin_of_a_commit_that_was_given_up_is_refused(world):
    lib, _ = lib_and_app(world)
    folder = top(world, "app", "lib.git")
    apply(folder, build=False)
    lib.git("branch", "-D", "new")
    lib.commit("more", {"more.go": "package app\n"})
    with pytest.raises(KforkError) as raised:
        apply(folder, build=False)
    assert raised.value.code == "bump-pin-abandoned"


def test_a_declared_pin_orders_the_repositories_and_gets_the_new_revision(world):
    pin = '[[bump.pin]]\npath = "Makefile"\npattern = "GEN := (.+)"\nmodule = "example.com/gen"\n'
    app = world.project({"kfork.toml": pin, "Makefile": "GEN := v1.0.0\n"})
    generator = world.project(name="gen")
    result = apply(top(world, "app", "gen"), build=False)
    assert [run.name for run in result.repositories] == ["gen", "app"]
    assert app.show("new", "Makefile").endswith(f"-{generator.id('new')[:12]}\n")


def test_one_repository_s_fault_is_found_before_any_is_changed(world):
    lib, app = lib_and_app(world)
    app.git("branch", "new")
    before = lib.observable()
    with pytest.raises(KforkError, match="already exists"):
        apply(top(world, "app", "lib.git"))
    with pytest.raises(KforkError, match="none of the repositories"):
        apply(world.home, fork=f"{FORK}@{FORK_OLD}")
    assert lib.observable() == before


def test_a_stored_request_of_format_1_goes_on(world):
    app = world.project()
    app.write(
        {".git/kfork/bump/repositories.json": (Path(__file__).parent / "data/repositories-format-1.json").read_text()}
    )
    assert states(bump.resume(top(world, "app"))) == [("app", "finished")]


def kubernetes_fork(world, patch):
    """Return a repository of Kubernetes with two releases, and a fork of the older one."""
    (world.home / "kubernetes").mkdir()
    repo = Repo(world.home / "kubernetes")
    repo.git("init", "--initial-branch=upstream")
    for version in (OLD, PATCH):
        shutil.rmtree(repo.path / "staging", ignore_errors=True)
        libraries = {
            f"staging/src/{name}/{path}": text
            for name in staging(version)
            for path, text in library(name, version).items()
        }
        libraries["staging/src/k8s.io/client-go/go.mod"] = go_mod("k8s.io/client-go")
        repo.commit("release", root_module(version) | libraries)
        repo.git("tag", f"v1{version[2:]}")
    repo.git("switch", "--create", "fork", "v1.31.0")
    repo.commit("UPSTREAM: <carry>: patch", patch)
    return repo


@pytest.mark.parametrize("uses_lib", [False, True])
def test_the_fork_is_rebased_and_the_others_take_it(world, uses_lib):
    patch = {"staging/src/k8s.io/client-go/own.go": "package clientgo\n\nconst Own = 1\n"}
    lib = world.project(name="lib.git")
    publish(world, lib, LIB)
    if uses_lib:
        patch |= {
            "own/go.mod": go_mod("example.com/own", {LIB: "v1.0.0"}),
            "own/a.go": f'package own\n\nimport _ "{LIB}"\n',
        }
    fork = kubernetes_fork(world, patch)
    pins = "".join(f"replace {name} => {FORK}/staging/src/{name} {FORK_OLD}\n" for name in staging(OLD))
    app = world.project(
        requires={"k8s.io/kubernetes": "v1.31.0"}, rest=f"{pins}replace k8s.io/kubernetes => {FORK} {FORK_OLD}\n"
    )
    app.commit("use the patch", {"a/a.go": 'package a\n\nimport "k8s.io/client-go"\n\nvar _ = clientgo.Own\n'})
    result = apply(top(world, "app", "kubernetes", "lib.git"))
    assert result.status == "finished"
    by_name = {run.name: run for run in result.repositories}
    assert (by_name["kubernetes"].operation, by_name["app"].result.run.built) == ("rebase", True)
    assert fork.git("merge-base", "v1.32.3", "new") == fork.id("v1.32.3")
    assert app.show("new", "go.mod").count(fork.id("new")[:12]) == len(staging(PATCH)) + 1
    assert [pin.module for pin in by_name["app"].unpublished] == ["k8s.io/kubernetes"]
    if uses_lib:
        assert lib.id("new")[:12] in fork.show("new", "own/go.mod")
        assert fork.subjects("v1.32.3..new")[-1] == "UPSTREAM: <drop>: pin Go modules"


@pytest.mark.parametrize(
    ("folder", "suffix", "tags"),
    [
        ("", "", []),
        ("", "", ["v0.3.9", "v2.0.0"]),
        ("", "/v2", ["v1.0.0"]),
        ("", "/v2", ["v2.1.0-rc.1"]),
        ("sdk", "", ["v1.5.0", "sdk/v1.1.0"]),
    ],
)
def test_versions_are_those_that_go_gives(world, monkeypatch, folder, suffix, tags):
    module = f"{LIB}/{folder}".rstrip("/") + suffix
    lib = world.project(name="lib.git")
    lib.commit("module", {f"{folder or '.'}/go.mod": go_mod(module)})
    for tag in tags:
        lib.git("tag", tag)
    commit = lib.commit("later")
    from_git(monkeypatch, world, lib)
    expected = json.loads(world.go(world.home, "go", "list", "-m", "-json", f"{module}@{commit}").stdout)["Version"]
    with Repository(lib.path) as repo:
        assert version_at(repo, commit, module, folder) == expected
