"""The state of an operation in progress: all that a later run needs to finish it."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ...core.config import RebaseSettings, RegenerationStep
from ...core.go.vendored import HandEdit
from ...core.notes import Note
from ..model import Break, Patch, Plan, is_tidying
from ..proof import Proof
from .journal import Journal
from .operation import Operation, Options
from .phases import Aborting, Phase, Replaying, Stop


class StepOutcome(Struct, frozen=True):
    """What came of a regeneration step."""

    name: str
    # Only a bump's result has "failed": it goes on from a tidying that fails, so that Go's errors can say why.
    outcome: Literal["committed", "unchanged", "skipped", "failed"]
    commit: str | None = None

    @property
    def is_tidying(self) -> bool:
        """Whether the step is kfork's own tidying of a Go module, rather than one of kfork.toml."""
        return is_tidying(self.name)


class Outlook(Struct, frozen=True):
    """What the last stop at a conflict expected of its patch and of those after it."""

    # The number of patches that were done.
    start: int
    patches: tuple[Patch, ...]
    # The trees after the first and after the last of them, if each wins its conflicts.
    assumed: str
    final: str


class EarlierWork(Struct, frozen=True):
    """A commit that a person made in an earlier rebase of the same branch."""

    # The branch that that rebase made.
    branch: str
    commit: str


class State(Struct, kw_only=True):
    """An operation's inputs, its phase, and what it has done so far.

    It is stored as JSON, so a new field needs a default. Only `StateStore.transition` changes `phase`.
    """

    operation: Operation
    plan: Plan
    options: Options
    settings: RebaseSettings
    # The kfork.toml whose steps are read again at each `continue`, so that a failed step can be corrected there.
    settings_file: str | None

    # Where the local branch of the fork was at the start, if the rebase is of a commit that came from a remote.
    local_branch: str | None = None

    phase: Phase = Replaying()

    # The newest commit of the new branch.
    tip: str
    # With --merge, the merge commit on which the patches are replayed, once it is made.
    merge_commit: str | None = None
    # The patches that are replayed or dropped, in the plan's order.
    done: list[Patch] = []
    # None outside the replay, and before its first conflict.
    outlook: Outlook | None = None
    # Kfork's own steps, once the replay has shown which Go modules need tidying.
    tidy_steps: tuple[RegenerationStep, ...] = ()
    steps: list[StepOutcome] = []
    # Whether a person asked for regeneration after all, at a stop of a run with --no-regenerate.
    regeneration_requested: bool = False
    # The hand edits of vendored files that the result must have, whether or not they could be carried. A path may
    # have several, such as the fork's and the new base's.
    vendor_edits: tuple[HandEdit, ...] = ()
    # The overwritten vendored files that could not be compared, because their module could not be had.
    vendor_unchecked: tuple[str, ...] = ()

    # None until the result has been compared with the expected tree.
    proof: Proof | None = None
    # Those of the tip or, at a conflict, of the result that is forecast.
    breaks: tuple[Break, ...] = ()
    # Whether the build and the commands of --exec pass, as far as they have run. None until one has.
    built: bool | None = None
    # The folders of the modules that Go could not load after a person had skipped their tidying.
    modules_not_built: tuple[str, ...] = ()
    # Whether a person chose to go on without a build that passes.
    accepts_build: bool = False

    # None if the operation can't be undone or shared: it is no rebase, or an older kfork began it.
    journal: Journal | None = None
    # Once the operation has finished, only the work that its result lacks.
    earlier_work: tuple[EarlierWork, ...] = ()
    # The ids of the resolutions that this operation has recorded.
    resolutions: list[str] = []
    # The commit of each skip's record, by its id. They are published at the end, so that an abort takes them back.
    unpublished_skips: dict[str, str] = {}
    # The commits of the patches that were skipped in state format 1, which published a skip's record at once.
    published_skips: tuple[str, ...] = ()

    # The worktree's path, from the moment that it may exist.
    worktree: str | None = None
    # What the worktree held when kfork last looked. Anything else in it is a person's work.
    accounted_tree: str | None = None
    # The untracked files from before the first step or command ran. They are a person's, so they are neither
    # committed nor cleared away. None until then.
    kept_untracked: tuple[str, ...] | None = None
    # The commit on which a build or a command is running, or was when it was interrupted.
    being_checked: str | None = None

    # What an operation that has a `Job` keeps for itself.
    details: dict[str, Any] = {}

    notes: list[Note] = []
    # The notes that earlier stops have shown, which are kept for `rebase report`.
    shown_notes: list[Note] = []
    # The notes to show once it has finished.
    closing_notes: tuple[Note, ...] = ()

    @property
    def start(self) -> str:
        """The commit on which the patches are replayed. It has the new base's files."""
        return self.merge_commit or self.plan.onto.commit

    @property
    def is_under_way(self) -> bool:
        """Whether the operation can get on without a person: it is neither at a stop nor being aborted."""
        return not isinstance(self.phase, Stop | Aborting)

    @property
    def regenerates(self) -> bool:
        """Whether regeneration steps are to be run."""
        return self.options.regenerate or self.regeneration_requested

    @property
    def pending_steps(self) -> list[RegenerationStep]:
        """The steps that have neither run nor been skipped, in order."""
        finished = {step.name for step in self.steps}
        by_name = {step.name: step for step in (*self.tidy_steps, *self.settings.regenerate)}
        return [step for name, step in by_name.items() if name not in finished]

    def worktree_holds(self, folder: Path) -> bool:
        """Return whether a folder is in this operation's worktree."""
        return self.worktree is not None and folder.resolve().is_relative_to(Path(self.worktree).resolve())

    def add_done(self, patch: Patch, commit: str) -> None:
        """Note that the next patch is done, and that `commit` is the new tip. For a drop, that is the old tip."""
        if patch.action == "squash":
            # The squash replaces the tip, so the patches that were in the tip are now in `commit`.
            self.done = [replace(old, new_commit=commit) if old.new_commit == self.tip else old for old in self.done]
        self.done.append(patch if patch.action == "drop" else replace(patch, new_commit=commit))
        self.tip = commit
