"""What `kfork bump` prints."""

import pytest

from support.kubernetes_modules import OLD, World
from support.repos import Repo

CODE = """package a

import (
	"k8s.io/client-go/queue"
	"k8s.io/client-go/util/version"
)

func A(q *queue.Queue) { q.Run(len(version.Release())) }
"""


@pytest.fixture
def world(cli, tmp_path, monkeypatch, go):
    # The rest of the message differs between releases of Go.
    cli.replace_pattern(r'(?<=not enough arguments in call to q\.Run)[^"\n`]*', "")
    return World(tmp_path, monkeypatch, go)


def test_a_stop_and_a_fix(cli, world):
    repo = world.project({"a/a.go": CODE, "Makefile": "ENVTEST := 1.31\n"})
    cli.folder = repo.path
    cli.run("bump --kubernetes 1.32 --dry-run")
    cli.run("bump --kubernetes 1.32 --to new", code=1)
    cli.run("bump report")
    cli.run("bump status --format json", code=1)
    Repo(world.home / "app-bump").edit(
        "name the queue", "a/a.go", {8: "func A(q *queue.Queue) { q.Run(1, version.Release()) }"}
    )
    cli.run("bump continue")
    cli.run("bump status")


def test_a_skip_and_an_abort(cli, world):
    repo = world.project({"a/a.go": CODE})
    cli.folder = repo.path
    cli.run("bump --kubernetes v1.32.3 --to new", code=1)
    cli.run("bump abort")
    cli.run("bump --kubernetes v1.32.3 --to new", code=1)
    cli.run("bump skip --reason 'mended in the next pull request'")


def test_several_repositories(cli, world):
    lib = world.project(name="lib")
    world.publish("example.com/lib", "v1.0.0", {path: lib.show("main", path) for path in lib.files("main")})
    lib.git("tag", "v1.0.0")
    world.project(requires={"example.com/lib": "v1.0.0", "k8s.io/client-go": OLD})
    (world.home / "kfork.toml").write_text('repository = [{ path = "app" }, { path = "lib" }]\n')
    cli.run("bump --kubernetes v1.32.3 --dry-run")
    cli.run("bump --kubernetes v1.32.3 --to new --no-build")
    cli.run("bump status")


def test_errors(cli, world):
    cli.folder = world.project().path
    cli.run("bump", code=2)
    cli.run("bump --kubernetes v1.32.0", code=2)
    cli.run("bump --kubernetes v1.32.0 --to main", code=2)
    cli.run("bump --kubernetes v1.32.0 --to new --fork example.com/fork", code=2)
    cli.run("bump continue", code=2)
    cli.run("bump report", code=2)
    cli.run("rebase plan --onto v1.32.0", code=2)
