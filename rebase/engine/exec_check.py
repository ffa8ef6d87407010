"""`--exec`: running commands on the result, and bisecting to the patch at which they start to fail."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from ...core.config import Step
from ...core.notes import Note
from ...core.steps import run_step
from ...core.text import short
from .context import Context
from .interrupted_check import COMMAND_VARIABLES, checking
from .phases import ExecFailed


class _Failure(NamedTuple):
    """The first command that failed on a commit, and how."""

    # Its place among the commands, which may repeat.
    position: int
    how: Note


def find_failure(context: Context) -> ExecFailed | None:
    """Run the commands on the tip, in order. Return the stop if one fails, or None if all pass."""
    state = context.state
    commands = state.options.commands
    if not commands:
        return None
    # If a command hangs and is killed, `skip` must know that the checks before it have passed.
    context.store.save(state)
    failure = _run_on(context, state.tip, commands, regenerate=False)
    state.built = failure is None and not state.accepts_build
    if failure is None:
        return None
    # The earlier commands may prepare for the one that failed. The later ones have no say in it.
    broken_by = _bisect(context, commands[: failure.position + 1])
    context.worktrees.check_out(state.tip)
    return ExecFailed(commands[failure.position], failure.how, broken_by)


def _bisect(context: Context, commands: Sequence[str]) -> str:
    """Return a new commit on which the commands fail while they pass on its parent, or the base if they fail there."""
    state = context.state
    base = state.start
    generated = {step.commit for step in state.steps}
    commits = [
        commit for commit in context.repo.history.first_parents(state.tip, f"^{base}") if commit not in generated
    ]
    if state.tip == base or _run_on(context, base, commands, regenerate=False):
        return state.plan.onto.commit
    if not commits:
        # All that is new was generated.
        return state.tip

    def fails(commit: str) -> bool:
        return _run_on(context, commit, commands, regenerate=True) is not None

    # The last commit is known to fail, so it is the answer if no earlier one does.
    return commits[bisect_left(commits, True, 0, len(commits) - 1, key=fails)]


def _run_on(context: Context, commit: str, commands: Sequence[str], *, regenerate: bool) -> _Failure | None:
    """Check out a commit, and run the commands on it up to the first that fails.

    With `regenerate`, the steps that changed the result are run first. Otherwise the first patch that needs
    regeneration would take the blame.
    """
    state = context.state
    variables = context.step_variables | COMMAND_VARIABLES
    committed = {step.name for step in state.steps if regenerate and step.outcome == "committed"}
    failure = None
    with checking(context, commit) as worktree:
        context.progress(f"Running the --exec command on {short(commit)}")
        for step in (*state.tidy_steps, *state.settings.regenerate):
            if step.name in committed and (worktree.path / step.dir).is_dir():
                run_step(step, worktree.path, variables)
        for position, command in enumerate(commands):
            if how := run_step(Step("exec", command), worktree.path, variables).failure:
                failure = _Failure(position, how)
                break
        state.accounted_tree = context.worktrees.snapshot_output(worktree)
    return failure
