"""The result types of the public functions of `project`."""

from pathlib import Path
from typing import Literal, NamedTuple

from ..core.findings import Checked
from ..core.notes import Note


class InitProblem(NamedTuple):
    """One cause for which `kfork check` fails with the settings that `init` proposes."""

    check: str
    # The rule of its findings. It is `check-failed` if the check could not run.
    rule: str
    errors: int
    # The files, relative to the folder that `init` was given. For the series, these are abbreviated commit ids.
    paths: tuple[str, ...]
    # The message of the first error, which is about the first path.
    example: str
    # What a person can do about it, the best first. If the check could not run, `example` says that.
    next_steps: tuple[Note, ...]


class InitResult(NamedTuple):
    """The kfork.toml that `init` wrote, or would write in a dry run."""

    # Absolute.
    path: Path
    written: bool
    text: str
    # Empty if `kfork check` passes with it.
    problems: tuple[InitProblem, ...] = ()
    # Other commands that the repository seems to have a use for.
    offers: tuple[Note, ...] = ()


class CheckRun(NamedTuple):
    """The outcome of one of the checks that `check` knows."""

    name: str
    # A check has "failed" if one of its findings is an error.
    outcome: Literal["passed", "failed", "could-not-run", "not-configured", "skipped"]
    # Empty if the check was skipped or is not configured. If it could not run, its one finding says why.
    result: Checked


class StalePin(NamedTuple):
    """A requirement in a go.mod whose version must be updated."""

    # The go.mod's path from the root of its repository.
    file: str
    module: str
    # The version in use, after `replace`.
    version: str
    # Why that version is stale.
    why: Note


class RepositoryStatus(NamedTuple):
    """How far one of several repositories has come in the move to a Kubernetes release."""

    name: str
    # Absolute.
    path: Path
    # "stale" if it is built on an older release or has a stale pin, and "unknown" if it could not be read.
    state: Literal["current", "stale", "unknown"]
    # The Kubernetes release that it is built on, such as v1.32.3, if that is known.
    kubernetes: str | None = None
    # The names of the repositories whose modules it requires, which must be updated before it.
    needs: tuple[str, ...] = ()
    stale: tuple[StalePin, ...] = ()
    # Whether a kfork rebase is in progress in it.
    rebasing: bool = False
    # Why its state is unknown, for people to read.
    problem: str | None = None
