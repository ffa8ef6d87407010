"""The backport as an operation of the engine. Each new branch has a slot of its own, so none holds up another."""

import hashlib
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.errors import KforkError
from ...core.git import Repository
from ...core.notes import Note
from ...core.progress import Progress, quiet
from ...core.text import listing
from ...rebase.engine import Operation, Session, Slot, State
from . import messages

_FOLDER = "backports"
_MAX_LISTED = 20


def backport_operation(target: str, tag: str) -> Operation:
    """Describe a backport to the engine. `tag` is that of its generated commits, and may be empty."""
    return Operation(
        name="backport",
        command=f"kfork backport --to {shlex.quote(target)} --",
        worktree_suffix=target,
        generated_prefix=f"[{target}] {tag}".strip(),
        makes_empty_branch=False,
    )


def backport_session(repo: Repository, branch: str, caller: Path, progress: Progress = quiet) -> Session:
    """Return the engine's commands on the backport that makes `branch`."""
    # A branch's name can hold slashes, and can be too long for a folder's.
    slot_id = hashlib.sha256(branch.encode(errors="surrogateescape")).hexdigest()[:16]
    return Session(repo, _slot(slot_id), caller, progress)


def _slot(slot_id: str) -> Slot:
    path = f"{_FOLDER}/{slot_id}"
    return Slot("backport", "kfork backport COMMIT --to BRANCH", folder=path, refs=f"refs/kfork/{path}")


class InProgress(NamedTuple):
    """The backports in progress in a repository."""

    # Sorted by the name of the new branch.
    states: list[State]
    # An error for each whose state can't be read. It stops only the commands that might be meant for that backport.
    unreadable: list[KforkError]

    @classmethod
    def load(cls, repo: Repository) -> "InProgress":
        """Read the state of every backport."""
        found = cls([], [])
        for folder in sorted((repo.common_dir / "kfork" / _FOLDER).glob("*/")):
            try:
                if state := Session(repo, _slot(folder.name), repo.common_dir).current():
                    found.states.append(state)
            except KforkError as error:
                found.unreadable.append(error)
        found.states.sort(key=lambda state: state.options.to)
        return found

    def with_worktree_at(self, folder: Path) -> list[State]:
        """Return the backport whose worktree holds the folder, if there is one."""
        return [state for state in self.states if state.worktree_holds(folder)]

    def choose(self, names: Sequence[str], folder: Path, *, only_one: bool) -> list[State]:
        """Return the backports that a command is meant for.

        Those are the ones whose new branch or target is in `names`, or all if there are no names. Where several match,
        the one whose worktree holds `folder` wins. With `only_one`, a name that still matches several is an error.
        """
        groups = [self._named(name) for name in names] or [self.states]
        groups = [[state for state in group if state.worktree_holds(folder)] or group for group in groups]
        if not names and self.unreadable and not self.with_worktree_at(folder):
            raise self.unreadable[0]
        if only_one and any(len(group) > 1 for group in groups):
            raise messages.SEVERAL_STOPPED(advice=self._advice())
        return list({state.options.to: state for group in groups for state in group}.values())

    def _named(self, name: str) -> list[State]:
        """Return the backport that makes this branch, or else those to this target, with or without its remote."""
        by_branch = [state for state in self.states if state.options.to == name]
        by_target = [state for state in self.states if f"/{name}".endswith(f"/{state.plan.onto.name}")]
        if by_branch or by_target:
            return by_branch or by_target
        raise self.unreadable[0] if self.unreadable else messages.NOT_IN_PROGRESS(name=name, advice=self._advice())

    def _advice(self) -> Note:
        if not self.states:
            return messages.ADVICE_TO_START()
        names = [f"{state.plan.onto.name} ({state.options.to})" for state in self.states]
        return messages.ADVICE_IN_PROGRESS(backports=listing(names, _MAX_LISTED))
