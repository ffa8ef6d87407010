"""Regeneration: running the tidying steps and those of kfork.toml, and committing what each one makes."""

import shlex
from collections.abc import Iterator

from ...core.config import RegenerationStep
from ...core.git import Worktree
from ...core.redaction import redact
from ...core.steps import run_step
from ..model import Patch, deferred_paths, is_tidying
from ..series.commit_messages import with_hand_edits
from . import folding, go_tidy, manual_checks, messages, reuse_after_replay
from .context import Context
from .kept_changes import has_change
from .phases import NeedsRegeneration, Regenerating, StepFailed, Testing
from .state import StepOutcome
from .vendor_edits import VendorEdits
from .vendor_history import Change, vendored_paths


def run_steps(context: Context) -> Testing | StepFailed | NeedsRegeneration:
    """Run each pending step on a clean checkout, then check that the deferred files were made again."""
    state = context.state
    if not state.steps:
        onto = state.plan.onto.commit
        state.tidy_steps = tuple(go_tidy.tidy_steps(context.repo, onto, state.tip, state.done, state.settings))
        if not state.regenerates and (deferred := deferred_paths(state.done)):
            return _wait_for(context, deferred)
    vendor = VendorEdits(context)
    for step in state.pending_steps:
        if not state.regenerates:
            state.steps.append(StepOutcome(step.name, "skipped"))
        elif made := reuse_after_replay.earlier_output(context, step):
            _conclude_step(context, step, made)
        elif failed := _run_and_commit(context, step, context.worktrees.check_out_for_commands(state.tip), vendor):
            return failed
    missing = list(_missing_changes(context))
    if untouched := _not_regenerated(context, {path for _, path in missing}):
        return _wait_for(context, untouched)
    state.notes += (messages.CHANGE_NOT_REGENERATED(commit=patch.commit, path=path) for patch, path in missing)
    vendor.conclude()
    return Testing()


def retry_step(context: Context) -> Regenerating | StepFailed:
    """Prepare to run a failed step again, on a clean checkout.

    If a person has edited files since it failed, it is run at once on top of those edits instead.
    """
    state = context.state
    worktree = context.worktrees.existing()
    if worktree is None:
        return Regenerating()
    old_tip, state.tip = state.tip, manual_checks.checked_head(context, worktree)
    files = context.worktrees.snapshot_output(worktree)
    edited = context.worktrees.edited_since_failure(worktree)
    folding.fold_fixes(context, old_tip, fold_all=False)
    if not (edited and state.pending_steps):
        return Regenerating()
    worktree.move_head(state.tip)
    context.store.transition(state, Regenerating())
    step = state.pending_steps[0]
    if state.plan.fork:
        state.notes.append(messages.EDITS_JOIN_DROPPED_STEP(paths=edited, step=step.name))
    else:
        state.notes.append(messages.EDITS_JOIN_STEP(paths=edited, step=step.name))
    uncommitted = Change(state.tip, files, vendored_paths(edited))
    return _run_and_commit(context, step, worktree, VendorEdits(context), uncommitted) or Regenerating()


def skip_step(context: Context, failed: StepFailed) -> Regenerating:
    """Leave the failed step out, and go on with the others."""
    context.state.steps.append(StepOutcome(failed.step, "skipped"))
    if is_tidying(failed.step):
        context.state.notes.append(messages.TIDYING_SKIPPED(step=failed.step))
    return Regenerating()


def skip_all(context: Context, due: NeedsRegeneration) -> Testing:
    """Go on without the regeneration that is due."""
    state = context.state
    state.steps += [StepOutcome(step.name, "skipped") for step in state.pending_steps]
    state.notes.append(messages.REGENERATION_SKIPPED(paths=due.paths))
    VendorEdits(context).conclude()
    return Testing()


def _run_and_commit(
    context: Context, step: RegenerationStep, worktree: Worktree, vendor: VendorEdits, uncommitted: Change | None = None
) -> StepFailed | None:
    """Run one step, and commit what it changed, with the hand edits in `vendor`. Return the stop if it fails."""
    state = context.state
    if context.job:
        failure = context.job.run_step(step, worktree.path)
    else:
        context.progress(f"Regenerating: {step.name}")
        failure = run_step(step, worktree.path, context.step_variables).failure
    tree = context.worktrees.snapshot_output(worktree)
    state.accounted_tree = tree
    if failure:
        return StepFailed(step.name, failure)
    # A step may commit by itself.
    tip = manual_checks.checked_head(context, worktree)
    output, tree = tree, vendor.carry(tree, uncommitted)
    if tree != context.tree_of(tip):
        edited = context.repo.diffs.between(output, tree).keys() & context.repo.diffs.between(tip, tree).keys()
        message = with_hand_edits(_commit_message(step, state.operation.generated_prefix), edited)
        tip = context.committer.commit_generated(message, tree, tip)
    _conclude_step(context, step, tip)
    return None


def _conclude_step(context: Context, step: RegenerationStep, tip: str) -> None:
    """Note that a step is done, and that `tip` has what it made."""
    state = context.state
    before, state.tip = state.tip, tip
    state.steps.append(
        StepOutcome(step.name, "unchanged") if tip == before else StepOutcome(step.name, "committed", tip)
    )
    reuse_after_replay.note_output(context, step, before)
    context.store.save(state)


def _missing_changes(context: Context) -> Iterator[tuple[Patch, str]]:
    """Yield each patch and generated file for which the tip lacks the change that was deferred."""
    for patch in context.state.done:
        for path in deferred_paths([patch], "generator"):
            if not has_change(context.repo, patch, path, context.state.tip):
                yield patch, path


def _not_regenerated(context: Context, paths: set[str]) -> list[str]:
    """Return those of the files that nothing has changed since the replay.

    A file that upstream deleted counts only if no generator has committed. One that has must mean to leave it out.
    """
    state = context.state
    entry = context.repo.objects.entry
    replayed = next((patch.new_commit for patch in reversed(state.done) if patch.new_commit), state.plan.onto.commit)
    has_generated = any(step.commit and not step.is_tidying for step in state.steps)
    unchanged = (path for path in paths if entry(state.tip, path) == entry(replayed, path))
    return sorted(path for path in unchanged if entry(state.tip, path) or not has_generated)


def _wait_for(context: Context, paths: list[str]) -> NeedsRegeneration:
    """Stop for a person to regenerate. With --no-regenerate, no worktree is made just for that."""
    if context.state.regenerates or context.worktrees.existing():
        context.worktrees.check_out(context.state.tip)
    return NeedsRegeneration(tuple(paths))


def _commit_message(step: RegenerationStep, prefix: str) -> str:
    # Each argument is redacted before it is quoted, since more is recognised in a value that is one URL.
    command = redact(step.run) if isinstance(step.run, str) else shlex.join(map(redact, step.run))
    indented = "".join(f"    {line}\n" for line in command.strip().split("\n"))
    return f"{prefix} {step.name.strip()}\n\nGenerated by:\n\n{indented}"
