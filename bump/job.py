"""A bump as a job of the engine: it runs the steps and the check, and keeps its record in the operation's state."""

import shlex
from pathlib import Path

import msgspec

from ..core.config import FILE_NAME, RegenerationStep, Settings, parse_settings, read_settings
from ..core.errors import KforkError
from ..core.git import Repository
from ..core.notes import Note
from ..core.progress import Progress
from ..rebase.engine import State
from . import messages
from .build import find_broken
from .model import RECORD_VERSION, Record
from .review import review
from .steps import Outcome, plan_steps
from .workspace import Workspace, unpublished_allowed

CHECK = "check"


def read_record(state: State) -> Record:
    """Return the record of a stored bump."""
    if state.details.get("version", RECORD_VERSION) > RECORD_VERSION:
        raise messages.RECORD_TOO_NEW()
    return msgspec.convert(state.details, Record)


def settings_of(repo: Repository, checkout: str | None, start: str, worktree: str | None = None) -> Settings:
    """Return the settings of a bump that started from the commit `start`.

    They are those of the user's checkout if its kfork.toml is not as committed there, and else those of the worktree.
    """
    committed = repo.objects.read_file(start, FILE_NAME)
    own = Path(checkout, FILE_NAME) if checkout else None
    if own and own.is_file() and own.read_bytes() != committed:
        return read_settings(own)
    if worktree and Path(worktree, FILE_NAME).is_file():
        return read_settings(Path(worktree, FILE_NAME))
    return parse_settings(committed, FILE_NAME)


class BumpJob:
    """The engine's `Job` for one stored bump."""

    def __init__(self, repo: Repository, progress: Progress, state: State) -> None:
        self._repo = repo
        self._progress = progress
        self._state = state
        self._record = read_record(state)

    def steps(self) -> tuple[RegenerationStep, ...]:
        """Return the steps, each with the command that its commit names."""
        request = self._record.request
        fork = ["--fork", request.fork] if request.fork else []
        own = shlex.join(["kfork", "bump", "--kubernetes", self._record.target.release, *fork])
        return tuple(
            RegenerationStep(step.name, step.command or own) for step in plan_steps(self._record, self._settings())
        )

    def run_step(self, step: RegenerationStep, root: Path) -> Note | None:
        """Run a step, and keep its findings."""
        self._progress(f"Bumping: {step.name}")
        try:
            space = self._workspace(root)
            planned = next((each for each in plan_steps(self._record, space.settings) if each.name == step.name), None)
            with unpublished_allowed(self._record.request):
                outcome = planned.run(space) if planned else Outcome([])
        except KforkError as error:
            outcome = Outcome([], messages.STEP_FAILED(cause=f"{error.cause}. {error.hint.removesuffix('.')}"))
        self._record.findings[step.name] = outcome.findings
        others = tuple(name for name in self._record.failed_steps if name != step.name)
        self._record.failed_steps = others if outcome.is_complete else (*others, step.name)
        self._store()
        return outcome.failure

    def check(self, root: Path, *, build: bool) -> bool | None:
        """Review the tip and, with `build`, have Go check it."""
        space = self._workspace(root)
        with unpublished_allowed(self._record.request):
            self._record.findings[CHECK] = review(space)
            if build:
                self._record.broken = find_broken(space)
        self._store()
        return not self._record.broken if build else None

    def note_fix(self) -> None:
        """Have the modules tidied once more."""
        self._record.fixes += 1
        self._record.broken = ()
        self._store()

    def _settings(self) -> Settings:
        return settings_of(self._repo, self._record.checkout, self._state.plan.branch.commit, self._state.worktree)

    def _workspace(self, root: Path) -> Workspace:
        start, tip = self._state.plan.branch.commit, self._state.tip
        return Workspace(self._repo, self._record, self._settings(), start, tip, root, self._progress)

    def _store(self) -> None:
        self._state.details = msgspec.to_builtins(self._record)
