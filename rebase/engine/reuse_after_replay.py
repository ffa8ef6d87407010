"""The journal after the last patch: noting what people do at those stops, and finding what can be used again."""

import hashlib
from collections.abc import Iterator

from msgspec.structs import replace

from ...core.config import RegenerationStep
from . import messages, own_commits, retiring
from .context import Context
from .journal import Answer, StepOutput
from .phases import BuildFailed, Editing, ExecFailed, NeedsRegeneration, StepFailed, Stop, Unproven
from .state import State


def answers_at(context: Context, stop: Stop, *, fold: bool = False) -> list[Answer]:
    """Return what a person has done in the worktree at a stop: their commits, and their edits for a failed step."""
    state, worktree = context.state, context.worktrees.existing()
    if state.journal is None or worktree is None:
        return []
    head = worktree.head()
    answer = replace(context.new_answer("added", stop), fold=fold, mends=tuple(state.journal.misfits))
    commits = tuple(context.repo.history.first_parents(head, f"^{state.tip}")) if head != state.tip else ()
    answers = [replace(answer, commits=commits)] if commits else []
    if isinstance(stop, StepFailed) and context.worktrees.edited_since_failure(worktree):
        files = context.repo.objects.scaffold(context.worktrees.snapshot_output(worktree), head)
        answers.append(replace(context.new_answer("edited", stop), before=head, content=files))
    return answers


def skip_at(context: Context, stop: Stop, reason: str | None) -> Answer:
    """Return the answer that stands for a skip of a stop, once the person's commits there are taken."""
    return replace(context.new_answer("skipped", stop), reason=reason, accepted=_digest_of_stop(context, stop))


def note(context: Context, stop: Stop, answers: list[Answer]) -> None:
    """Add what a person did at a stop to the journal."""
    if journal := context.state.journal:
        hold = journal.hold
        is_held_here = hold and (isinstance(stop, Editing) or hold.answer is None or hold.answer.stop == stop.status)
        if is_held_here:
            retiring.release(context.repo, journal)
        journal.given += answers


def next_answer(context: Context, stop: Stop) -> Answer | None:
    """Return the first pending answer that can be used at a stop. Commits are used whichever check asked for them."""
    for answer in _usable(context.state):
        is_same_stop = (answer.stop, answer.step) == (stop.status, stop.step if isinstance(stop, StepFailed) else None)
        if answer.kind == "added" and (is_same_stop or not isinstance(stop, StepFailed | NeedsRegeneration)):
            return answer
        if answer.kind == "skipped" and is_same_stop and answer.accepted == _digest_of_stop(context, stop):
            return answer
    return None


def must_stop_before_finishing(state: State) -> bool:
    """Return whether a person has asked to stop, or has made commits that no stop has called for."""
    is_held = state.journal is not None and state.journal.hold is not None
    return is_held or any(answer.kind == "added" for answer in _usable(state))


def conclude(context: Context) -> None:
    """Give up the answers whose stops did not come again, and name the edits among them."""
    state = context.state
    if journal := state.journal:
        for answer in list(journal.pending):
            journal.withdraw(answer)
            if answer.work:
                context.keep(answer.work)
                state.notes.append(messages.EDITS_UNUSED(by=answer.by, step=answer.step, commit=answer.work))


def note_output(context: Context, step: RegenerationStep, before: str) -> None:
    """Note what a step has made of the commit `before`."""
    if journal := context.state.journal:
        name = _digest_of_step(context, step)
        others = [output for output in journal.outputs if output.step != name]
        journal.outputs = [*others, StepOutput(name, before, context.state.tip)]


def earlier_output(context: Context, step: RegenerationStep) -> str | None:
    """If the step has run on the tip's files before, put its commits on the tip, and return the result."""
    state, journal = context.state, context.state.journal
    if journal is None:
        return None
    known = (_digest_of_step(context, step), context.tree_of(state.tip))
    output = next((one for one in journal.outputs if (one.step, context.tree_of(one.before)) == known), None)
    taken_back = journal.hold.answer if journal.hold else None
    if output is None or (taken_back and taken_back.step == step.name):
        return None
    for answer in [answer for answer in journal.pending if answer.kind == "edited" and answer.step == step.name]:
        journal.use(answer)
    tip = state.tip
    for commit in context.repo.history.first_parents(output.after, f"^{output.before}"):
        tip = own_commits.copy(context, commit, tip) or tip
    return tip


def _usable(state: State) -> Iterator[Answer]:
    """Yield the pending answers that come before the one which a person has taken back."""
    journal = state.journal
    for answer in journal.pending if journal else ():
        if journal and journal.hold and answer == journal.hold.answer:
            return
        yield answer


def _digest_of_stop(context: Context, stop: Stop) -> str:
    """Return a digest of what a skip accepts. A later stop with the same digest needs no new decision."""
    state = context.state
    tree = context.tree_of(state.tip)
    match stop:
        case Unproven() if state.proof:
            entry = context.repo.objects.entry
            # Where the lines are not all listed, the file or the folder itself must be the same.
            facts: object = [
                (one.path, one.kind, one.lines, None if one.lines and not one.more_lines else entry(tree, one.path))
                for one in state.proof.differences
            ]
        case BuildFailed():
            facts = [(found.path, found.symbol, found.code, str(found.note)) for found in state.breaks] or tree
        case NeedsRegeneration(paths):
            facts = (paths, tree)
        case StepFailed(name) | ExecFailed(name):
            facts = (name, tree)
        case _:
            facts = tree
    return _digest(facts)


def _digest_of_step(context: Context, step: RegenerationStep) -> str:
    return _digest((step.name, step.run, step.dir, context.step_variables))


def _digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
