"""What a caller tells the engine beside its plan: which operation it runs, and with which options."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from ...core.config import RebaseSettings
from ...core.git import Repository
from . import messages


class Slot(NamedTuple):
    """Where one operation keeps its state. A slot holds one operation at a time, and has a lock of its own."""

    # What to call the operation that it holds, in messages.
    name: str
    # The command that starts one, for hints.
    start_command: str
    # Its folder, from .git/kfork.
    folder: str
    # The prefix of the refs that keep its commits from `git gc`.
    refs: str


class Operation(Struct, frozen=True, kw_only=True):
    """The names and policies that set one kind of operation apart from another, beside its plan.

    It is stored with the state, so the code that continues an operation need not know which one it is.
    """

    # What to call it in messages and in the reflog.
    name: str
    # What a person types in front of `continue`, `skip` or `abort`.
    command: str
    # Its worktree is named after the repository's folder, followed by this.
    worktree_suffix: str
    # The start of the subject of each commit that a regeneration step makes.
    generated_prefix: str
    # Whether to make the branch even if no commit was made.
    makes_empty_branch: bool


class Options(Struct, frozen=True, kw_only=True):
    """What the user chose for one run."""

    # The name of the branch to make.
    to: str
    signoff: bool
    sign: bool
    regenerate: bool = True
    # Whether to use recorded resolutions.
    recorded: bool = True
    # The shell commands of --exec, which must all pass on the result.
    commands: tuple[str, ...] = ()
    # Whether Go is to type-check the result.
    build: bool = False
    # Where to make the worktree, as an absolute path, or None for beside the repository.
    worktree: str | None = None
    # Whether the result is to descend from the old branch too.
    merge: bool = False
    # The commit that the branch `to` is at, if an earlier attempt made that branch and this one is to move it.
    replaces: str | None = None

    @classmethod
    def resolve(
        cls,
        repo: Repository,
        settings: RebaseSettings,
        *,
        to: str,
        signoff: bool | None = None,
        sign: bool | None = None,
        regenerate: bool = True,
        recorded: bool = True,
        commands: tuple[str, ...] = (),
        build: bool = False,
        worktree: Path | None = None,
        merge: bool = False,
    ) -> "Options":
        """Make the options, taking what is None from kfork.toml and then from git's configuration."""
        signs_off, signs = repo.flags("format.signOff", "commit.gpgSign")
        if signoff is None:
            signoff = signs_off if settings.signoff is None else settings.signoff
        return cls(
            to=to,
            signoff=signoff,
            sign=signs if sign is None else sign,
            regenerate=regenerate,
            recorded=recorded,
            commands=commands,
            build=build,
            worktree=str(worktree.resolve()) if worktree else None,
            merge=merge,
        )


def exec_commands(command: str | Sequence[str] | None) -> tuple[str, ...]:
    """Return the value of --exec as a tuple of commands. A blank one is an error, since it would always pass."""
    commands = (command,) if isinstance(command, str) else tuple(command or ())
    if not all(line.strip() for line in commands):
        raise messages.EMPTY_EXEC()
    return commands
