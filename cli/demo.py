"""`kfork demo`: builds the repository in patches/demo and takes it through a real rebase."""

import os
import shlex
import shutil
from itertools import count
from pathlib import Path

from .. import rebase
from ..core.errors import KforkError
from ..core.files import is_occupied
from ..core.git import LOCATION_VARIABLES
from ..core.git.process import Git
from . import output, rebase_text
from .output import Styled

_DATA = Path(__file__).parent.parent / "patches" / "demo"
_OLD, _NEW = "v1.0.0", "v1.1.0"
_FORK, _NEW_FORK = "fork-1.0", "fork-1.1"


def run_demo(folder: Path | None) -> None:
    # The demo must work for someone with no git identity, and must not ask for a signing key.
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    for name in LOCATION_VARIABLES:
        os.environ.pop(name, None)
    root = _empty_folder(folder)
    _build(root)
    output.result([f"Built a Go project in {root}: upstream has {_OLD} and {_NEW}, and {_FORK} is a fork of {_OLD}."])

    _show(f"kfork rebase plan --onto {_NEW}", rebase.plan(root, onto=_NEW), root)
    # Inside the demo's own folder, which is all that it may write to.
    worktree = root / ".rebase"
    stopped = rebase.apply(root, onto=_NEW, to=_NEW_FORK, worktree=worktree, progress=output.progress)
    _show(f"kfork rebase apply --onto {_NEW} --to {_NEW_FORK} --worktree .rebase", stopped, root)
    for path in stopped.stopped_at.conflicts if stopped.stopped_at else ():
        _resolve(worktree, path)
    finished = rebase.resume(root, progress=output.progress)
    _show("kfork rebase continue", finished, root)
    if finished.needs_a_person:
        raise KforkError("the demo's rebase did not finish", f"See `kfork -C {shlex.quote(str(root))} rebase status`.")
    output.result(
        [
            "",
            "The repository stays for you to explore:",
            f"  cd {shlex.quote(str(root))}",
            f"  git range-diff {_OLD}..{_FORK} {_NEW}..{_NEW_FORK}",
            f"  kfork rebase apply --onto {_NEW} --to my-turn",
        ]
    )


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
    output.result(["", "The demo plays the maintainer: it keeps both changes and runs `git add`."])


def _show(command: str, report: rebase.Report, root: Path) -> None:
    output.result(["", [Styled(f"$ {command}", "bold cyan")], *rebase_text.lines(report, root)])
