"""`kfork demo`: builds the repository in patches/demo, and runs the real commands on it."""

import asyncio
import os
import shlex
import shutil
from contextlib import chdir
from itertools import count
from pathlib import Path
from typing import Any

import typer

from .. import rebase
from ..core.errors import KforkError
from ..core.files import is_occupied
from ..core.git import LOCATION_VARIABLES, Git
from . import output
from .output import Styled

_DATA = Path(__file__).parent.parent / "patches" / "demo"
_OLD, _NEW = "v1.0.0", "v1.1.0"
_FORK, _NEW_FORK = "fork-1.0", "fork-1.1"


def run_demo(app: typer.Typer, folder: Path | None) -> None:
    # The demo must work for someone with no git identity, and must not ask for a signing key.
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    for name in LOCATION_VARIABLES:
        os.environ.pop(name, None)
    programs, root = _control_plane_programs(), _empty_folder(folder)
    _build(root)
    output.result(
        [f"Built a Go project in {root}.", f"{_FORK} is a fork of its {_OLD}; {_NEW} moves to Kubernetes 1.32."]
    )
    story = _Story(app, root)
    with chdir(root):
        story.rebase()
        story.checks()
        story.chapter("3. Describe it for the reviewers")
        story.run("rebase report --out review")
        story.chapter("4. Collect a tenant's garbage")
        story.collector(programs)
    output.result(["", f"The repository stays for you to explore. The report is {root / 'review/rebase-report.html'}."])


class _Story:
    def __init__(self, app: typer.Typer, root: Path) -> None:
        self._app, self._root, self._git = app, root, Git(root)

    def chapter(self, title: str) -> None:
        output.result(["", [Styled(f"== {title}", "bold")]])

    def run(self, command: str, *, exits: int = 0) -> None:
        output.result(["", [Styled(f"$ kfork {command}", "bold cyan")]])
        if (self._app(shlex.split(command), prog_name="kfork", standalone_mode=False) or 0) != exits:
            raise KforkError(f"`kfork {command}` did not end as the demo expects", f"Look at {self._root}.")

    def rebase(self) -> None:
        self.chapter("1. Rebase")
        self.run(f"rebase plan --onto {_NEW}", exits=1)
        # Inside the demo's own folder, which is all that it may write to.
        self.run(f"rebase apply --onto {_NEW} --to {_NEW_FORK} --worktree .rebase", exits=1)
        stopped = rebase.status(self._root)
        for path in stopped.stopped_at.conflicts if stopped and stopped.stopped_at else ():
            _resolve(self._root / ".rebase", path)
        self.run("rebase continue")
        self._git.run("switch", _NEW_FORK)

    def checks(self) -> None:
        self.chapter("2. Check the result, and fix what that finds")
        self.run("check", exits=1)
        self.run("codegen constraints --fix")
        self.run("codegen copies sync")
        self.run("lifecycle scan --target 1.32 --fix")
        self._git.run("commit", "--all", "--message=UPSTREAM: <carry>: follow Kubernetes 1.32")
        self.run("check")

    def collector(self, programs: Path | None) -> None:
        if programs is None:
            output.result(["Left out: it needs etcd and kube-apiserver, on PATH or in the folder KUBEBUILDER_ASSETS."])
            return
        from ..kube.local import control_plane

        output.progress("Starting etcd and kube-apiserver on loopback")
        with control_plane(programs) as plane:
            # So that no command of the demo can reach the user's own cluster.
            os.environ["KUBECONFIG"] = str(plane.kubeconfig)
            asyncio.run(_leave_garbage(plane.kubeconfig))
            output.result(["The ConfigMap `shop` owned `cache`, which owns `index`. `shop` was deleted."])
            self.run("gc explain configmap/cache")
            self.run("gc once")


def _control_plane_programs() -> Path | None:
    server = shutil.which("kube-apiserver", path=os.environ.get("KUBEBUILDER_ASSETS") or None)
    return Path(server).parent.resolve() if server and Path(server).with_name("etcd").is_file() else None


async def _leave_garbage(kubeconfig: Path) -> None:
    from ..kube.client import connect
    from ..kube.kubeconfig import find_access
    from ..kube.paths import resource_path

    path, owners = resource_path("v1", "configmaps", "default"), list[dict[str, str]]()
    async with connect(find_access(kubeconfig)) as client:
        # The server makes this namespace too, but not always before it is ready.
        await client.send("POST", resource_path("v1", "namespaces"), body={"metadata": {"name": "default"}})
        for name in ("shop", "cache", "index"):
            answer = await client.send("POST", path, body={"metadata": {"name": name, "ownerReferences": owners}})
            uid = answer.decode(dict[str, Any])["metadata"]["uid"]
            owners = [{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid}]
        (await client.send("DELETE", f"{path}/shop")).check()


def _empty_folder(folder: Path | None) -> Path:
    if folder is None:
        names = (Path("kfork-demo" if number == 1 else f"kfork-demo-{number}") for number in count(1))
        folder = next(name for name in names if not name.exists())
    if is_occupied(folder):
        raise KforkError(f"{folder} exists and is not an empty folder", "Name a new folder, or leave DIR out.")
    folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


def _build(root: Path) -> None:
    git = Git(root)

    def commit_series(name: str) -> None:
        git.run("am", "--committer-date-is-author-date", *map(str, sorted((_DATA / name).glob("*.patch"))))

    git.run("init", "--initial-branch=upstream")
    (root / ".git/info").mkdir(exist_ok=True)
    (root / ".git/info/exclude").write_text("/review/\n")
    for key, value in (("user.name", "kfork demo"), ("user.email", "demo@example.com"), ("commit.gpgSign", "false")):
        git.run("config", key, value)
    for tag in (_OLD, _NEW):
        commit_series(f"upstream-{tag}")
        git.run("tag", tag)
    git.run("switch", "--create", _FORK, _OLD)
    commit_series("fork")


def _resolve(worktree: Path, path: str) -> None:
    conflicted = (worktree / path).read_text(encoding="utf-8")
    markers = conflicted[conflicted.index("<<<<<<<") : conflicted.index("\n", conflicted.rindex(">>>>>>>"))]
    output.result(["", f"The work tree has ordinary conflict markers in {path}:", *markers.split("\n")])
    shutil.copyfile(_DATA / "resolution" / path, worktree / path)
    Git(worktree).run("add", "--", path)
    output.result(["The demo plays the maintainer: it keeps both changes and runs `git add`."])
