"""Using the answers of an earlier attempt again, at the patches that they were given for.

An answer is used as it is if the files before it are the same as they were. Otherwise a resolution goes through its
record, with all the checks that records have, and other changes through git's merge. What does not fit is asked again.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from ...core.config import FILE_NAME
from ...core.go.derived import is_derived
from ..conflicts.recorded_resolutions import RecordedResolutions
from ..conflicts.rules import recorded as recorded_rule
from ..model import Patch
from . import folding, messages, own_commits, retiring
from .context import Context
from .journal import Answer, Hold, key_of
from .replay import Attempt, Replayer, skipped, was_skipped


def prepare(context: Context) -> None:
    """Publish the resolutions of the pending answers, and find the patches of those whose commits are gone."""
    repo, state, journal = context.repo, context.state, context.state.journal
    assert journal is not None
    hold = journal.hold
    taken_back = hold.answer if hold else None
    resolutions = (answer for answer in journal.pending if answer.kind != "skipped" and answer != taken_back)
    context.publish_records(answer.record for answer in resolutions if answer.record)
    planned = {patch.commit for patch in state.plan.patches}
    live = [patch.commit for patch in state.plan.patches if patch.reason != "superseded"]
    known = {*journal.withdrawn, *(answer.id for answer in journal.pending)}
    journal.pending += (
        skip for skip in journal.taken_out if skip.id not in known and len(_copies(context, skip, live)) == 1
    )
    for answer in [answer for answer in journal.pending if answer.patch and answer.patch not in live]:
        copies = _copies(context, answer, live)
        if len(copies) == 1:
            moved = replace(answer, patch=copies[0], is_moved=not _is_same_skip(context, answer, copies[0]))
            journal.pending[journal.pending.index(answer)] = moved
            if hold and answer == taken_back:
                journal.hold = replace(hold, patch=moved.patch, answer=moved)
        elif answer.patch not in planned:
            retiring.retire(repo, journal, answer)
            if answer.work:
                context.keep(answer.work)
                state.notes.append(messages.ANSWER_HAS_NO_PATCH(patch=answer.patch, commit=answer.work))
            else:
                state.notes.append(messages.SKIP_HAS_NO_PATCH(patch=answer.patch, by=answer.by))


def _copies(context: Context, answer: Answer, patches: Sequence[str]) -> list[str]:
    """Return the copies of an answer's patch: by their author and date, and their subject or else their lines."""
    repo = context.repo
    assert answer.patch is not None
    old = repo.objects.commit(answer.patch)
    by_subject = [patch for patch in patches if key_of(repo.objects.commit(patch)) == key_of(old)]
    return by_subject or [patch for patch in patches if own_commits.is_copy(repo, old.id, patch)]


def _is_same_skip(context: Context, answer: Answer, patch: str) -> bool:
    """Return whether a skip that has no record would leave out the same lines of a copy of its patch."""
    assert answer.patch is not None
    is_plain_skip = answer.kind == "skipped" and not (answer.record or answer.is_moved)
    return is_plain_skip and own_commits.is_copy(context.repo, answer.patch, patch)


def answer_patch(context: Context, replayer: Replayer) -> Attempt | None:
    """Use the pending answers for the next patch. Return None if it is done, or else how it fares without them.

    An answer that does not fit is named in a note. It stays in the journal until a person gives another, so that each
    later attempt stops or says so too.
    """
    state, journal = context.state, context.state.journal
    patch = state.plan.patches[len(state.done)]
    if journal is None:
        return replayer.attempt(state.done, context.tree_of(state.tip))
    answers, hold = [answer for answer in journal.pending if answer.patch == patch.commit], journal.hold
    for answer in answers:
        if answer.kind == "added" and not (hold and answer == hold.answer):
            _add_commits(context, answer)
            journal.use(answer)
    if hold and hold.patch == patch.commit:
        return _ask_again(context, replayer, patch, hold)
    answer = next((answer for answer in answers if answer.settles_patch), None)
    if answer is None:
        return replayer.attempt(state.done, context.tree_of(state.tip))
    if not _settle(context, replayer, answer):
        attempt = replayer.attempt(state.done, context.tree_of(state.tip))
        if answer.work:
            context.keep(answer.work)
        note = messages.ANSWER_UNUSED(by=answer.by, commit=answer.work) if answer.work else None
        patch = attempt.patch.noted(note or messages.EARLIER_SKIP_UNUSED(by=answer.by))
        # A resolution is not needed once its conflict is gone. A skip or an edit may have had any reason.
        if patch.outcome == "conflict" or not (_was_only_resolved(context, answer) or patch.action == "drop"):
            return attempt._replace(patch=patch, is_held=patch.outcome != "conflict")
        context.add_patch(patch, attempt.merge.tree)
        _add_commits(context, answer)
    journal.use(answer)
    return None


def _was_only_resolved(context: Context, answer: Answer) -> bool:
    """Return whether an answer changed no file but those in conflict. A strict run does not take that on trust."""
    if answer.record is None or answer.kind not in ("staged", "committed") or context.state.settings.strict:
        return False
    records = RecordedResolutions(context.repo, only=[answer.record]).all
    return not any(path for record in records for path in record.others if not is_derived(path))


def _ask_again(context: Context, replayer: Replayer, patch: Patch, hold: Hold) -> Attempt:
    """Try a held patch with no recorded resolution, after deleting those that an undo takes back."""
    state = context.state
    tree = context.tree_of(state.tip)
    if hold.is_undo:
        names = recorded_rule.records_used(replayer.attempt(state.done, tree).patch)
        if hold.answer and hold.answer.record:
            names.append(RecordedResolutions(context.repo).name_of(hold.answer.record))
        context.withdraw_records(names)
    replayer.use_records_for(patch, None)
    return replayer.attempt(state.done, tree)._replace(is_held=True)


def _add_commits(context: Context, answer: Answer) -> None:
    """Carry the commits of an answer that are no part of its patch."""
    state = context.state
    old_tip = state.tip
    commits = answer.commits if answer.kind == "added" else retiring.separate_commits(context.repo, answer)
    state.tip = own_commits.carry(context, own_commits.still_wanted(context, answer, commits), old_tip)
    folding.fold_fixes(context, old_tip, fold_all=False)


def _settle(context: Context, replayer: Replayer, answer: Answer) -> bool:
    """Do with the next patch what the answer did, and return True. Change nothing if it does not fit."""
    state = context.state
    tree = context.tree_of(state.tip)
    planned = state.plan.patches[len(state.done)]
    if answer.kind == "skipped" and planned.forced and _has_new_settings(context, answer):
        return False
    if answer.record and (answer.is_moved or tree != context.tree_of(answer.before)):
        with replayer.only_records_for(planned, RecordedResolutions(context.repo, only=[answer.record])):
            attempt = replayer.attempt(state.done, tree)
        return _settle_by_record(context, attempt, answer)
    with replayer.only_records_for(planned, None):
        attempt = replayer.attempt(state.done, tree)
    patch = attempt.patch
    if patch.action == "drop" or answer.is_moved:
        return False
    if answer.kind == "skipped":
        _skip(context, patch, answer)
        return True
    if answer.kind == "emptied":
        if tree != context.tree_of(answer.before):
            return False
        state.add_done(patch.dropped("empty", messages.EMPTIED_BY_HAND()), state.tip)
        return True
    by_hand = tuple(dict.fromkeys((*answer.paths, *patch.conflicts)))
    resolved = replace(patch, outcome="resolved", conflicts=(), by_hand=by_hand)
    settle = _settle_by_commits if answer.kind == "committed" else _settle_by_files
    return settle(context, resolved, answer, attempt.merge.tree)


def _has_new_settings(context: Context, answer: Answer) -> bool:
    """Return whether the fork has changed its kfork.toml since an answer, so that an override may be the later word."""
    file = context.repo.objects.file
    return file(answer.fork, FILE_NAME) != file(context.state.plan.branch.commit, FILE_NAME)


def _settle_by_record(context: Context, attempt: Attempt, answer: Answer) -> bool:
    state, patch = context.state, attempt.patch
    if attempt.merge.conflicts or not recorded_rule.records_used(patch):
        return False
    if was_skipped(patch):
        _skip(context, patch, answer)
    elif patch.action != "drop" and answer.kind == "committed" and answer.content:
        own = context.repo.objects.commit(answer.content)
        patch = replace(patch, action="pick", into=None)
        state.add_done(patch, context.committer.commit_again(own, attempt.merge.tree, state.tip))
    else:
        context.add_patch(patch, attempt.merge.tree)
    _add_commits(context, answer)
    return True


def _settle_by_files(context: Context, resolved: Patch, answer: Answer, shown: str) -> bool:
    state = context.state
    assert answer.content is not None
    content = context.repo.objects.commit(answer.content)
    merge = context.repo.merges.pick(content, context.tree_of(state.tip), context.tree_of(answer.before))
    change = context.repo.objects.scaffold(content.tree, answer.before)
    if merge.conflicts or own_commits.wrong_paths(context, change, state.tip, merge.tree):
        return False
    resolved = resolved.noted(messages.RESOLVED_BY_HAND(paths=resolved.by_hand))
    context.add_patch(context.with_other_edits(resolved, shown, merge.tree), merge.tree)
    return True


def _settle_by_commits(context: Context, resolved: Patch, answer: Answer, shown: str) -> bool:
    state = context.state
    old_tip = tip = state.tip
    holder = None
    wanted = {answer.content, *own_commits.still_wanted(context, answer, answer.commits)}
    for commit in (commit for commit in answer.commits if commit in wanted):
        copied = own_commits.copy(context, commit, tip)
        if copied is None or own_commits.wrong_paths(context, commit, tip, context.tree_of(copied)):
            return False
        holder = copied if commit == answer.content and copied != tip else holder
        tip = copied
    if holder is None:
        return False
    resolved = context.with_other_edits(resolved, shown, holder)
    state.add_done(replace(resolved, action="pick", into=None).noted(messages.COMMITTED_BY_HAND()), holder)
    state.tip = tip
    folding.fold_fixes(context, old_tip, fold_all=False)
    return True


def _skip(context: Context, patch: Patch, answer: Answer) -> None:
    state = context.state
    if answer.record:
        state.unpublished_skips[RecordedResolutions(context.repo).name_of(answer.record)] = answer.record
    state.add_done(skipped(patch, answer.reason, at_conflict=answer.stop == "conflict"), state.tip)
