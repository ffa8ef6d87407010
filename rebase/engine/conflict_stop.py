"""Stopping at a patch: checking it out for a person, and taking over their resolution or their skip."""

import dataclasses
from collections.abc import Iterator, Set
from itertools import islice

from msgspec.structs import replace

from ...core.git import Worktree
from ...core.notes import Note
from ..conflicts.advice import advice_on, dropped_groundwork
from ..conflicts.blame import MAX_BLAMED_FILES, find_culprits
from ..conflicts.disputes import dispute_of
from ..conflicts.record_format import RecordedResolution
from ..conflicts.recorded_resolutions import RecordedResolutions
from ..model import Patch
from ..proof import LineReader, is_significant
from . import folding, manual_checks, messages, retiring
from .context import Context
from .journal import Answer
from .outlook import look_ahead
from .phases import Conflict, Editing, Replaying
from .replay import Attempt, Replayer, skipped
from .vendor_records import made_by_go


def check_out(context: Context, attempt: Attempt, replayer: Replayer) -> Conflict | Editing:
    """Leave the patch in the worktree as an ordinary cherry-pick, with what the rules resolved already staged."""
    state = context.state
    if not attempt.merge.conflicts:
        _start_pick(context, attempt, replayer)
        return Editing(attempt.patch)
    context.progress(f"Checking out the conflict in {attempt.patch.subject.strip()}")
    patch, *forecast = look_ahead(context, attempt, replayer)
    conflicts = islice(attempt.merge.conflicts.items(), MAX_BLAMED_FILES)
    disputes = {path: dispute_of(context.repo, stages, attempt.drafts.get(path)) for path, stages in conflicts}
    culprits = tuple(find_culprits(context.repo, state.plan, state.tip, attempt.merge, disputes))
    advice = (
        *dropped_groundwork(context.repo, state.done, disputes),
        *advice_on(context.repo, state.tip, attempt.merge, disputes, culprits),
    )
    _start_pick(context, attempt, replayer)
    return Conflict(patch, tuple(forecast), culprits, advice)


def _start_pick(context: Context, attempt: Attempt, replayer: Replayer) -> None:
    state, objects = context.state, context.repo.objects
    worktree = context.worktrees.check_out(state.tip, by_way_of=attempt.merge.tree)
    if attempt.patch.action == "drop":
        return
    commit = replayer.commit_to_pick(attempt.patch, state.done)
    to_pick = commit.id
    if attempt.base != objects.parent_tree(commit):
        # A cherry-pick's merge base is the commit's parent, so another base takes a copy with another parent.
        to_pick = objects.write_commit(dataclasses.replace(commit, parents=(objects.scaffold(attempt.base),)))
    worktree.start_pick(to_pick, afresh=attempt.is_held)

    resolved = [file.path for file in attempt.patch.automatic if file.path not in attempt.drafts]
    if resolved:
        worktree.stage({path: objects.file(attempt.merge.tree, path) for path in resolved})
    for path, draft in attempt.drafts.items():
        (worktree.path / path).write_bytes(objects.read(draft.id))
    state.accounted_tree = worktree.tracked_snapshot()


def take_resolution(context: Context, stop: Conflict | Editing, patch: Patch) -> Replaying:
    """Make the patch's commit of what a person staged, or keep the commits that they made themselves."""
    state = context.state
    diffs = context.repo.diffs
    worktree = context.worktrees.existing()
    if worktree is None:
        state.notes.append(messages.WORKTREE_GONE())
        return Replaying()
    old_tip = state.tip
    head = manual_checks.checked_head(context, worktree)
    tree = manual_checks.checked_resolution(context, worktree, patch)
    worktree.record_resolution()
    commits = tuple(context.repo.history.first_parents(head, f"^{old_tip}")) if head != old_tip else ()
    if tree != context.tree_of(head) and (commits or patch.action == "drop"):
        raise messages.STAGED_AFTER_COMMIT(worktree=worktree.path, command=state.operation.command)
    answer = replace(context.new_answer("added", stop), commits=commits)
    shown = state.accounted_tree or old_tip
    if patch.action == "drop" or (isinstance(stop, Editing) and not commits and tree == shown):
        state.tip = head
        folding.fold_fixes(context, old_tip, fold_all=False)
        _note(context, patch, answer if commits else None, is_over=True)
        return Replaying()

    # The patch's files are those that it had changed at the stop, and those in conflict.
    expected = {*diffs.between(old_tip, shown), *patch.conflicts}
    changed = diffs.between(old_tip, tree).keys()
    own_commit = next((commit for commit in commits if expected & diffs.of(commit).keys()), None)
    by_hand = patch.conflicts or tuple(diffs.between(shown, own_commit or tree))
    resolved = replace(patch, outcome="resolved", conflicts=(), by_hand=by_hand)
    resolved = context.with_other_edits(resolved, shown, own_commit or tree)
    resolved = resolved.noted(*_omissions(worktree, expected, changed))
    answer = replace(answer, paths=by_hand)

    # Git gives the commit that concludes a cherry-pick the patch's author and date.
    commit = context.repo.objects.commit
    is_of_pick = commit(own_commit).author == commit(patch.commit).author if own_commit else worktree.is_picking()
    # What may be other work is not recorded, since it would stand in for the patch in runs where nobody is asked.
    is_unrelated = bool(changed) and not is_of_pick and _has_no_lines(context, patch, tree)
    if is_unrelated:
        resolved = resolved.noted(messages.RESOLUTION_OMITS_LINES())

    if own_commit:
        # A record can't make several commits again. Fixes of other files are no part of the resolution.
        is_whole = commits[:1] == (own_commit,) and all(
            folding.is_fixup(commit(later)) and expected.isdisjoint(diffs.of(later)) for later in commits[1:]
        )
        record = _record_resolution(context, commit(own_commit).tree) if is_whole and not is_unrelated else None
        answer = replace(answer, kind="committed", content=own_commit, record=record)
        state.add_done(replace(resolved, action="pick", into=None).noted(messages.COMMITTED_BY_HAND()), own_commit)
        state.tip = head
    elif not commits and changed:
        record = None if is_unrelated else _record_resolution(context, tree)
        resolved = resolved.noted(messages.RESOLVED_BY_HAND(paths=by_hand))
        context.add_patch(resolved, tree)
        answer = replace(answer, kind="staged", content=state.tip, record=record)
    elif not commits and worktree.is_picking():
        answer = replace(answer, kind="emptied", record=_record_resolution(context, tree))
        state.add_done(patch.dropped("empty", messages.EMPTIED_BY_HAND()), head)
    else:
        state.notes.append(messages.PICK_UNDONE(command=state.operation.command))
        state.tip = head
    if commits:
        folding.fold_fixes(context, old_tip, fold_all=False)
    _note(context, patch, answer if commits or answer.settles_patch else None, is_over=answer.settles_patch)
    state.accounted_tree = tree
    return Replaying()


def skip_patch(context: Context, stop: Conflict | Editing, patch: Patch, reason: str | None) -> Replaying:
    """Drop the patch at which the operation stopped. The record of that is published only if it finishes."""
    state = context.state
    if patch.action == "drop":
        _note(context, patch, None, is_over=True)
        return Replaying()
    if record := _write_record(context, None, reason):
        state.unpublished_skips[record.id] = record.commit.id
    answer = replace(context.new_answer("skipped", stop), reason=reason, record=record.commit.id if record else None)
    _note(context, patch, answer, is_over=True)
    state.add_done(skipped(patch, reason, at_conflict=isinstance(stop, Conflict)), state.tip)
    return Replaying()


def _note(context: Context, patch: Patch, answer: Answer | None, *, is_over: bool) -> None:
    """Add a person's answer to the journal. `is_over` says that they need not be asked about this patch again."""
    journal = context.state.journal
    if journal is None:
        return
    if is_over:
        if journal.hold and journal.hold.patch == patch.commit:
            retiring.release(context.repo, journal)
        for replaced in [old for old in journal.pending if old.patch == patch.commit]:
            retiring.retire(context.repo, journal, replaced)
    if answer:
        journal.given.append(answer)


def _omissions(worktree: Worktree, expected: Set[str], changed: Set[str]) -> Iterator[Note]:
    """Yield notes on what a resolution leaves out, which the person may not have meant."""
    if missing := sorted(expected - changed):
        yield messages.RESOLUTION_OMITS_FILES(paths=missing)
    if untracked := worktree.untracked():
        yield messages.RESOLUTION_OMITS_UNTRACKED(paths=untracked)


def _has_no_lines(context: Context, patch: Patch, tree: str) -> bool:
    """Return whether a person's tree gains none of the lines that a patch adds or, if it adds none, loses none."""
    diffs, reader = context.repo.diffs, LineReader(context.repo)
    wanted, made = (
        {
            (line, count > 0)
            for path, change in changes.items()
            for line, count in reader.delta(path, change).items()
            if is_significant(line)
        }
        for changes in (diffs.of(patch.commit), diffs.between(context.state.tip, tree))
    )
    return bool(wanted) and made.isdisjoint({(line, is_added) for line, is_added in wanted if is_added} or wanted)


def _record_resolution(context: Context, tree: str) -> str | None:
    """Publish a person's resolution at once, so that their work outlasts an abort. Return the record's commit."""
    record = _write_record(context, tree)
    if record is None:
        return None
    updates = RecordedResolutions(context.repo).updates_to_publish({record.id: record.commit.id})
    context.repo.refs.update(updates, "kfork: record a resolution")
    context.state.resolutions.append(record.id)
    return record.commit.id


def _write_record(context: Context, resolved: str | None, reason: str | None = None) -> RecordedResolution | None:
    """Write a record of a person's answer to the present conflict. `resolved` is their tree, or None for a skip.

    Return None if there is nothing to record, because the rules resolve all of the conflict by now.
    """
    state = context.state
    # The record must answer the whole conflict, also the part that an earlier record resolved.
    replayer = context.replayer(recorded=False)
    attempt = replayer.attempt(state.done, context.tree_of(state.tip))
    if not attempt.merge.conflicts:
        return None
    commit = replayer.commit_to_pick(attempt.patch, state.done)
    left_out = made_by_go(context.repo, attempt.patch, attempt.merge.tree, resolved) if resolved else set[str]()
    return RecordedResolutions(context.repo).write(
        commit, attempt.merge, context.tree_of(state.tip), resolved, left_out, reason
    )
