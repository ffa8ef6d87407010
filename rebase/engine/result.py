"""What the rebase commands return."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from ...core.go.derived import module_folder
from ..conflicts.blame import Culprit
from ..model import Patch, Plan, put_off
from .state import State, StepResult, Stop

Status = Literal["planned", "running", "interrupted", "finished", "aborted"] | Stop


class Report(Struct, frozen=True, kw_only=True):
    status: Status
    plan: Plan
    # The checkout that the command ran in. Paths in a report are relative to it.
    root: Path | None
    # Every patch of the plan. The first `replayed` are done, and the outcomes of the rest are a forecast.
    patches: tuple[Patch, ...]
    replayed: int = 0
    to: str | None = None
    tip: str | None = None
    worktree: Path | None = None
    culprits: tuple[Culprit, ...] = ()
    steps: tuple[StepResult, ...] = ()
    pending_steps: tuple[str, ...] = ()
    failure: str | None = None
    # Where the steps are read from when the rebase goes on.
    settings_file: str | None = None
    notes: tuple[str, ...] = ()
    # The files that are not right until regeneration has run.
    put_off: tuple[str, ...] = ()
    # The first new commit on which the --exec command fails, or the new base.
    broken_by: str | None = None

    @property
    def stopped_at(self) -> Patch | None:
        return self.patches[self.replayed] if self.status == "conflict" else None

    @property
    def needs_a_person(self) -> bool:
        if self.status == "planned":
            return any(patch.outcome == "conflict" for patch in self.patches)
        return self.status not in ("finished", "aborted")


def _still_put_off(state: State) -> tuple[str, ...]:
    ran = {step.name for step in state.steps if step.outcome != "skipped"}
    tidied = {"" if step.dir == "." else step.dir for step in state.tidy if step.name in ran}
    generated = {done.path for patch in state.done for done in patch.automatic if done.rule == "generated"}
    return tuple(path for path in put_off(state.done) if path in generated or module_folder(path) not in tidied)


def report_of(state: State, status: Status, root: Path | None) -> Report:
    return Report(
        status=status,
        plan=state.plan,
        root=root,
        patches=(*state.done, *(state.ahead or state.plan.patches[len(state.done) :])),
        replayed=len(state.done),
        to=state.to,
        tip=state.tip,
        worktree=Path(state.worktree) if state.worktree and status not in ("finished", "aborted") else None,
        culprits=state.culprits,
        steps=tuple(state.steps),
        pending_steps=tuple(step.name for step in state.pending_steps),
        failure=state.failure and f"`{state.failed_step}` {state.failure}",
        settings_file=state.settings_file,
        notes=(*state.plan.notes, *state.notes),
        put_off=() if state.phase in ("testing", "exec-failed", "finishing") else state.stale or _still_put_off(state),
        broken_by=state.broken_by,
    )
