"""The record of a rebase in progress, and the lock that keeps a second run out.

The record is written before each step that can't simply be run again, so any later run knows what is left to do.
"""

import fcntl
import hashlib
import json
import shlex
import time
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct

from ...core.config import RebaseSettings, RegenerationStep
from ...core.errors import KforkError, Refusal
from ...core.files import write_atomically
from ...core.git import Repository
from ..conflicts.blame import Culprit
from ..model import Patch, Plan

FORMAT_VERSION = 1
_PINNED = ("tip", "branch", "merge-changes", "files")
_LOCK_TRIES = 10

# The phases in which a person must act.
Stop = Literal["conflict", "step-failed", "needs-regeneration", "exec-failed"]
Phase = Literal["replaying", "regenerating", "testing", "finishing", "aborting"] | Stop


class StepResult(Struct, frozen=True):
    name: str
    outcome: Literal["committed", "unchanged", "skipped"]
    commit: str | None = None


class State(Struct, kw_only=True):
    version: int = FORMAT_VERSION
    plan: Plan
    to: str
    settings: RebaseSettings
    # Read again on `continue`, so that a failed step can be corrected there.
    settings_file: str | None
    regenerate: bool
    signoff: bool
    sign: bool
    phase: Phase = "replaying"
    tip: str
    done: list[Patch] = []
    # At a conflict: the stopped patch, then the forecast for the rest.
    ahead: list[Patch] = []
    culprits: tuple[Culprit, ...] = ()
    steps: list[StepResult] = []
    # The name of the failed step, and how it failed.
    failed_step: str | None = None
    failure: str | None = None
    # Where the work tree is to be made, and where it is once it may exist.
    worktree_choice: str | None = None
    worktree: str | None = None
    # What the work tree held when kfork last took stock. Anything else in it is a person's work.
    accounted_tree: str | None = None
    # Untracked files from before regeneration, which must stay out of its commits.
    bystanders: tuple[str, ...] | None = None
    notes: list[str] = []
    # Notes of earlier stops, kept for the report.
    shown_notes: list[str] = []
    recorded: bool = True
    # Kfork's own steps, once the replay has shown which are needed.
    tidy: tuple[RegenerationStep, ...] = ()
    # The files that wait for regeneration, at a stop for that.
    stale: tuple[str, ...] = ()
    # Of --exec: the command, and the first commit on which it fails.
    command: str | None = None
    broken_by: str | None = None

    @property
    def stop(self) -> Stop | None:
        return next((stop for stop in get_args(Stop) if stop == self.phase), None)

    def how_to(self, verb: str = "continue") -> str:
        """The command for a hint."""
        target = self.plan.backport_to
        return f"`kfork backport --{verb} --to {shlex.quote(target)}`" if target else f"`kfork rebase {verb}`"

    @property
    def pending_steps(self) -> list[RegenerationStep]:
        finished = {step.name for step in self.steps}
        steps = {step.name: step for step in (*self.tidy, *self.settings.regenerate)}
        return [step for name, step in steps.items() if name not in finished]


class Store:
    """Of the one rebase, or of the backport that makes the branch `backport`. Each has its own lock."""

    def __init__(self, repo: Repository, backport: str | None = None) -> None:
        self._repo = repo
        self.folder = repo.common_dir / "kfork"
        slot = backport and hashlib.sha256(backport.encode(errors="surrogateescape")).hexdigest()[:16]
        self._job = "backport" if slot else "rebase"
        self._home = self.folder / "backports" / slot if slot else self.folder
        self._pins = f"refs/kfork/backports/{slot}" if slot else "refs/kfork/rebase"
        self._file = self._home / "rebase.json"
        self._last = self._home / "last-rebase.json"

    @contextmanager
    def locked(self) -> Generator[None]:
        """The kernel releases this lock when the process dies, so there is never a stale one to remove."""
        self._home.mkdir(parents=True, exist_ok=True)
        with (self._home / "lock").open("w") as file:
            # `status` holds the lock for an instant.
            for _ in range(_LOCK_TRIES):
                if _try_lock(file.fileno(), fcntl.LOCK_EX):
                    break
                time.sleep(0.02)
            else:
                raise Refusal(f"another kfork {self._job} is running in this repository", "Wait for it to end.")
            for stale in (self._repo.common_dir / self._pins).glob("*.lock"):
                stale.unlink()
            yield

    def is_running(self) -> bool:
        if not (self._home / "lock").exists():
            return False
        with (self._home / "lock").open() as file:
            return not _try_lock(file.fileno(), fcntl.LOCK_SH)

    def load(self) -> State | None:
        return _read(self._file)

    def save(self, state: State) -> None:
        # The standard encoder can write file names that are not UTF-8.
        write_atomically(self._file, json.dumps(msgspec.to_builtins(state)).encode())
        # These refs keep `git gc` away from what the rebase needs.
        commits = (state.tip, state.plan.branch.commit, state.plan.merge_changes, state.accounted_tree)
        self._repo.set_refs({f"{self._pins}/{ref}": at for ref, at in zip(_PINNED, commits, strict=True) if at})

    def unpin(self) -> None:
        self._repo.set_refs({f"{self._pins}/{ref}": None for ref in _PINNED})

    def forget(self) -> None:
        self._file.unlink()

    def archive(self) -> None:
        """Keep the record of a finished rebase for its report."""
        self._file.replace(self._last)

    def load_last(self) -> State | None:
        return _read(self._last)


def backports_in_progress(repo: Repository) -> list[State]:
    states = map(_read, (repo.common_dir / "kfork/backports").glob("*/rebase.json"))
    return sorted(filter(None, states), key=lambda state: state.to)


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _read(path: Path) -> State | None:
    try:
        document: Any = json.loads(path.read_bytes())
        if document["version"] > FORMAT_VERSION:
            raise KforkError(f"{path} was written by a newer kfork", "Upgrade kfork to finish or abort this rebase.")
        return msgspec.convert(document, State)
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError) as error:
        raise KforkError(
            f"the record of the rebase, {path}, is damaged: {error}",
            "Move that file away and start again. The commits made so far are at a `tip` under refs/kfork.",
        ) from error
