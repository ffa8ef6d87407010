"""The state machine: what is done in each phase, and what `continue`, `skip` and `abort` do at each stop.

The code of a phase returns the phase that comes next, and the store's `transition` saves it.
"""

from ...core.errors import KforkError
from ...core.git import RefUpdate
from ..conflicts.recorded_resolutions import RecordedResolutions
from . import (
    build_check,
    conflict_stop,
    exec_check,
    folding,
    interrupted_check,
    manual_checks,
    messages,
    own_commits,
    proving,
    rebase_merge,
    regenerate,
    reuse,
    reuse_after_replay,
)
from .context import Context
from .earlier_work import name_missing_work
from .moved_branch import moved_branch_note
from .phases import (
    Aborting,
    BuildFailed,
    Conflict,
    Editing,
    ExecFailed,
    Finishing,
    NeedsRegeneration,
    Phase,
    Regenerating,
    Replaying,
    StepFailed,
    Stop,
    Testing,
    Unproven,
    patch_at,
)
from .published_skips import take_back_published_skips
from .result import RebaseResult, result_of
from .state import State
from .unrepeatable_drops import updates_to_forget_drops, updates_to_records


def advance(context: Context) -> RebaseResult:
    """Work from the stored phase until the operation ends or needs a person."""
    state = context.state
    while True:
        match state.phase:
            case Replaying():
                following = _replay(context)
            case Regenerating():
                following = regenerate.run_steps(context)
            case Testing():
                stop = proving.find_unexplained(context) or build_check.find_errors(context)
                following = stop or exec_check.find_failure(context) or _prepare_to_finish(context)
            case Finishing():
                return _finish(context)
            case Aborting():
                return _clean_up_abort(context)
            case stop:
                following = _answer_as_before(context, stop)
                if following is None:
                    return result_of(state, stop.status, context.repo.root)
        context.store.transition(state, following)


def resume(context: Context, *, fold: bool = False) -> RebaseResult:
    """Take over what a person did at a stop, and go on. After a kill in a check, their commits count too.

    With `fold`, the commits that they made at a failed build or command join the patches that needed them.
    """
    state = context.state
    stop = state.phase
    if not isinstance(stop, Stop):
        if _recover_commits(context):
            context.store.transition(state, _go_on(context, BuildFailed(), fold=fold))
        return advance(context)
    if fold and not isinstance(stop, BuildFailed | ExecFailed):
        raise messages.NOTHING_TO_FOLD(command=state.operation.command)
    if isinstance(stop, Conflict | Editing) and stop.patch:
        following = conflict_stop.take_resolution(context, stop, stop.patch)
    else:
        reuse_after_replay.note(context, stop, reuse_after_replay.answers_at(context, stop, fold=fold))
        following = _go_on(context, stop, fold=fold)
    context.store.transition(state, following)
    return advance(context)


def skip(context: Context, reason: str | None) -> RebaseResult:
    """Leave out the patch, the step or the check at which the operation stopped, and go on.

    `reason` is the person's. Accepting an unproven result takes one, so that no script does it unawares.
    """
    state = context.state
    stop = state.phase
    reason = " ".join(reason.split()) if reason else None
    if isinstance(stop, Conflict | Editing) and stop.patch:
        manual_checks.require_no_commits(context)
        following = conflict_stop.skip_patch(context, stop, stop.patch, reason)
    elif isinstance(stop, Stop):
        answers = [answer for answer in reuse_after_replay.answers_at(context, stop) if answer.kind == "added"]
        reuse_after_replay.note(context, stop, answers)
        following = _leave_out(context, stop, reason)
        reuse_after_replay.note(context, stop, [reuse_after_replay.skip_at(context, stop, reason)])
    elif (state.options.commands or _is_build_due(state)) and _recover_commits(context):
        _take_fixes(context, fold_all=False)
        following = _leave_out(context, stop, reason)
        # No build has seen those commits.
        state.built = None
    else:
        following = _leave_out(context, stop, reason)
    context.store.transition(state, following)
    return advance(context)


def _recover_commits(context: Context) -> bool:
    """Return whether the worktree now has the commits that a person made while a check was interrupted."""
    state = context.state
    if not (isinstance(state.phase, Testing) and interrupted_check.recover_commits(context)):
        return False
    if state.journal:
        state.journal.given += reuse_after_replay.answers_at(context, Editing())
    return True


def _answer_as_before(context: Context, stop: Stop) -> Phase | None:
    """Do at a stop after the replay what a person did in an earlier attempt. Return None if they must be asked."""
    state = context.state
    answer = None if patch_at(stop) else reuse_after_replay.next_answer(context, stop)
    if answer is None:
        return None
    assert state.journal is not None
    state.journal.use(answer)
    if answer.kind == "skipped":
        return _leave_out(context, stop, answer.reason)
    context.worktrees.check_out(
        own_commits.carry(context, own_commits.still_wanted(context, answer, answer.commits), state.tip)
    )
    return _go_on(context, stop, fold=answer.fold and answer.stop == stop.status)


def _go_on(context: Context, stop: Stop, *, fold: bool) -> Phase:
    """Take the commits that are in the worktree at a stop after the replay, and return the phase to try again."""
    state = context.state
    if isinstance(stop, StepFailed):
        return regenerate.retry_step(context)
    if isinstance(stop, BuildFailed) and context.job:
        manual_checks.take_commits(context)
        context.job.note_fix()
        context.update_steps()
        state.built = state.proof = None
        return Regenerating()
    _take_fixes(context, fold_all=fold)
    if isinstance(stop, NeedsRegeneration):
        state.regeneration_requested = True
        return Regenerating()
    state.built = None
    return Testing()


def _leave_out(context: Context, phase: Phase, reason: str | None) -> Phase:
    """Skip a step or a check, or accept the result, and return the phase that follows."""
    state = context.state
    if reason and not isinstance(phase, Unproven):
        state.notes.append(messages.REASON_FOR_SKIP(skipped=_name_of_stop(phase), reason=reason))
    match phase:
        case StepFailed() as failed:
            manual_checks.require_no_commits(context)
            return regenerate.skip_step(context, failed)
        case NeedsRegeneration() as due:
            _take_fixes(context, fold_all=False)
            return regenerate.skip_all(context, due)
        case Unproven():
            if not reason:
                raise messages.REASON_MISSING(command=state.operation.command)
            _take_fixes(context, fold_all=False)
            return proving.accept(context, reason)
        case BuildFailed():
            _take_fixes(context, fold_all=False)
            return _skip_build(context)
        case Testing() if state.proof and state.proof.holds and _is_build_due(state):
            return _skip_build(context)
        case Testing() if state.proof and state.proof.holds and state.options.commands:
            # A command that hangs can only be left by a kill.
            state.notes.append(messages.EXEC_SKIPPED(commands=state.options.commands))
            return _prepare_to_finish(context)
        case ExecFailed():
            _take_fixes(context, fold_all=False)
            # Folding gives the commit that broke it a new id.
            failed = state.phase
            assert isinstance(failed, ExecFailed)
            state.notes.append(messages.EXEC_FAILURE_ACCEPTED(command=failed.command))
            # An operation that an older kfork stopped here has not been proven yet.
            return proving.find_unexplained(context) or _prepare_to_finish(context, accepted=failed)
        case _:
            raise messages.NOT_STOPPED(operation=state.operation.name, command=state.operation.command)


def abort(context: Context) -> RebaseResult:
    """Give up, after saving whatever a person left in the worktree."""
    state = context.state
    if isinstance(state.phase, Finishing) and _is_branch_made(context):
        # The branch may be in use already. Only the cleaning up is left.
        state.notes.append(messages.ALREADY_FINISHED(operation=state.operation.name, branch=state.options.to))
    elif not isinstance(state.phase, Aborting):
        context.worktrees.prepare_to_abort()
        state.notes += take_back_published_skips(context)
        if updates := updates_to_forget_drops(context):
            context.repo.refs.update(updates, "kfork: forget a resolution")
        recorded = RecordedResolutions(context.repo)
        if kept := [name for name in dict.fromkeys(state.resolutions) if recorded.exists(name)]:
            state.notes.append(messages.RESOLUTIONS_KEPT(ids=kept))
        context.store.transition(state, Aborting(state.phase if isinstance(state.phase, Stop) else None))
    return advance(context)


def _take_fixes(context: Context, *, fold_all: bool) -> None:
    old_tip = context.state.tip
    manual_checks.take_commits(context)
    folding.fold_fixes(context, old_tip, fold_all=fold_all)


def _is_build_due(state: State) -> bool:
    return state.options.build and state.built is None and not state.accepts_build


def _skip_build(context: Context) -> Testing:
    state = context.state
    state.accepts_build = True
    state.notes.append(messages.BUILD_ACCEPTED())
    if unconfirmed := build_check.unconfirmed_files(state.done):
        state.notes.append(messages.NEVER_CONFIRMED(paths=unconfirmed))
    return Testing()


def _name_of_stop(phase: Phase) -> str:
    """Return what a skip at a stop leaves out."""
    match phase:
        case BuildFailed() | Testing():
            return "the check"
        case StepFailed(name) | ExecFailed(name):
            return f"`{name}`"
        case _:
            return "regeneration"


def _replay(context: Context) -> Phase:
    """Apply the remaining patches, up to the first that needs a person."""
    state = context.state
    if state.options.merge and state.merge_commit is None:
        state.tip = state.merge_commit = rebase_merge.commit(context)
    replayer = context.replayer(recorded=state.options.recorded)
    if not state.done:
        proving.prefetch(context.repo, state.plan)
    while len(state.done) < len(state.plan.patches):
        attempt = reuse.answer_patch(context, replayer)
        if attempt is None:
            continue
        patch = attempt.patch
        if patch.outcome == "conflict" or attempt.is_held:
            return conflict_stop.check_out(context, attempt, replayer)
        context.add_patch(patch, attempt.merge.tree)
    state.outlook = None
    if state.journal and any(answer.commits for answer in state.journal.given):
        # These are the fixups whose targets came after them.
        folding.fold_fixes(context, state.start, fold_all=False)
    return Regenerating()


def _prepare_to_finish(context: Context, accepted: ExecFailed | None = None) -> Finishing | Editing:
    if reuse_after_replay.must_stop_before_finishing(context.state):
        context.worktrees.check_out(context.state.tip)
        return Editing()
    reuse_after_replay.conclude(context)
    context.worktrees.prepare_to_finish()
    context.state.notes += name_missing_work(context.repo, context.state)
    if note := moved_branch_note(context.repo, context.state):
        context.state.notes.append(note)
    return Finishing(accepted)


def _finish(context: Context) -> RebaseResult:
    """Make the branch, publish the skips and delete the pins in one transaction, then clean up."""
    state = context.state
    plan = state.plan
    updates: list[RefUpdate] = []
    wants_branch = state.operation.makes_empty_branch or state.tip != plan.onto.commit
    if wants_branch and not _is_branch_made(context):
        updates.append(_branch_update(context))
    updates += updates_to_records(context)
    updates += context.store.updates_to_keep_journal(state)
    context.store.unpin(updates, f"kfork: {state.operation.name} {plan.branch.name} onto {plan.onto.name}")
    # The caller may be in the worktree, and git can't run there once it is gone, so this comes after all else.
    context.worktrees.remove()
    context.store.archive()
    return result_of(state, "finished", context.repo.root)


def _clean_up_abort(context: Context) -> RebaseResult:
    context.store.unpin((), "kfork: abort")
    context.worktrees.remove()
    context.store.discard()
    return result_of(context.state, "aborted", context.repo.root)


def _is_branch_made(context: Context) -> bool:
    return context.repo.find(f"refs/heads/{context.state.options.to}") == context.state.tip


def _branch_update(context: Context) -> RefUpdate:
    """Return the update that makes the branch, or moves it from an earlier attempt. Refuse if somebody has taken it."""
    state, options = context.state, context.state.options
    name = f"refs/heads/{options.to}"
    replaces = options.replaces if options.replaces and context.repo.find(name) else None
    try:
        if replaces:
            context.repo.require_movable_branch(options.to, replaces)
        else:
            context.repo.require_free_branch(options.to, "--to")
    except KforkError as error:
        raise messages.BRANCH_TAKEN(cause=error.cause, command=state.operation.command, tip=state.tip) from error
    return RefUpdate(name, replaces, state.tip)
