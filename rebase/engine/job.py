"""What an operation may do by itself, where a rebase runs the user's commands and has Go build the result."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from ...core.config import RegenerationStep
from ...core.notes import Note
from .state import State


class Job(Protocol):
    """The steps and the check of one operation. It keeps what it finds in the state's `details`.

    The engine still makes the worktree and the commits, stops for a person, and recovers from a kill.
    """

    def steps(self) -> tuple[RegenerationStep, ...]:
        """Return all steps, in order. It is asked again whenever a person goes on. `run` only describes a step."""
        ...

    def run_step(self, step: RegenerationStep, root: Path) -> Note | None:
        """Run a step in the checkout at `root`. Return how it failed, as the end of a sentence, if it did."""
        ...

    def check(self, root: Path, *, build: bool) -> bool | None:
        """Check the tip, which is checked out at `root`. With `build`, return whether it builds."""
        ...

    def note_fix(self) -> None:
        """Take note that a person has gone on from a failed build, which may call for more steps."""
        ...


# Makes the job of a stored operation.
JobMaker = Callable[[State], Job]
