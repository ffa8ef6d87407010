"""Going back in a rebase: choosing the place, and the journal with which to replay up to it."""

from collections.abc import Set

from msgspec.structs import replace

from ...core.git import Repository, person
from ...core.text import short
from ..model import Patch
from . import messages, retiring
from .journal import AT_THE_END, Hold, Journal, added_at_the_end, key_of
from .phases import Conflict, Editing, Finishing
from .state import State


def journal_of(repo: Repository, state: State) -> Journal:
    """Return the journal with which to make a rebase again. That of a finished one has the commits added since."""
    if state.journal is None:
        raise messages.NO_JOURNAL()
    if not (repo.find(state.tip) and repo.find(state.plan.branch.commit)):
        raise messages.COMMITS_PRUNED()
    tip = branch_made(repo, state) or state.tip
    journal = state.journal.restarted(tip)
    # Git may have pruned a record that a person has since deleted.
    journal.pending = [
        one if not one.record or repo.find(one.record) else replace(one, record=None) for one in journal.pending
    ]
    if tip != state.tip:
        commits = repo.history.first_parents(tip, f"^{state.tip}")
        for commit in map(repo.objects.commit, commits):
            by = commit.decode(person(commit.author))
            journal.pending.append(
                added_at_the_end(short(commit.id), by, state.plan.branch.commit, commit.parents[0], [commit.id])
            )
    return journal


def branch_made(repo: Repository, state: State) -> str | None:
    """Return the commit of the branch that a finished rebase made, unless it is deleted. Refuse if it is rewritten."""
    tip = repo.find(f"refs/heads/{state.options.to}") if isinstance(state.phase, Finishing) else None
    if tip and not repo.history.is_ancestor(state.tip, tip):
        raise messages.BRANCH_REWRITTEN(name=state.options.to)
    return tip


def hold_for(repo: Repository, state: State, name: str | None) -> Hold:
    """Return where to go back to: the patch with this name, or else the last stop that a person answered."""
    assert state.journal is not None
    if name is None:
        answer = next((answer for answer in reversed(state.journal.given) if answer.stop != AT_THE_END), None)
        if answer is None:
            raise messages.NOTHING_TO_UNDO()
        return Hold(answer.patch, answer, is_undo=True)
    if hold := _hold_at_own_commit(repo, journal_of(repo, state), name, {patch.commit for patch in state.plan.patches}):
        return hold
    patch = _patch_named(repo, state, name)
    settled = (answer for answer in state.journal.answers if answer.patch == patch.commit and answer.settles_patch)
    return Hold(patch.commit, next(settled, None), is_undo=True)


def _hold_at_own_commit(repo: Repository, journal: Journal, name: str, patches: Set[str]) -> Hold | None:
    """If a name is that of a commit which a person added, or of a copy of one, return the hold that takes it back."""
    found = repo.find(name)
    for answer in journal.answers if found and found not in patches else ():
        for commit in (commit for commit in answer.commits if commit != answer.content):
            if found and key_of(repo.objects.commit(commit)) == key_of(repo.objects.commit(found)):
                return Hold(answer.patch, answer, is_undo=answer.settles_patch, commit=commit)
    return None


def _patch_named(repo: Repository, state: State, name: str) -> Patch:
    """Find a patch that has been reached: by its old or new commit, or else by its subject or a part of that."""
    patches = [*state.done, *state.plan.patches[len(state.done) :]]
    commit = repo.find(name)
    live = [patch for patch in patches if patch.reason != "superseded"]
    searches = (
        [patch for patch in patches if commit and commit in patch.ids],
        [patch for patch in patches if commit and patch.new_commit == commit][:1],
        [patch for patch in live if patch.subject.strip() == name.strip()],
        [patch for patch in live if name.strip() and name.strip().casefold() in patch.subject.casefold()],
    )
    found = next(filter(None, searches), None)
    if found is None:
        raise messages.PATCH_UNKNOWN(name=name)
    if len(found) > 1:
        raise messages.PATCH_AMBIGUOUS(name=name, commits=[patch.commit for patch in found])
    if patches.index(found[0]) >= len(state.done) + isinstance(state.phase, Conflict | Editing):
        raise messages.PATCH_NOT_REACHED(commit=found[0].commit)
    return found[0]


def rewound(repo: Repository, state: State, hold: Hold, *, is_walking_back: bool) -> State:
    """Return a rebase as it was at its start, with all its answers pending, and with a hold.

    `is_walking_back` says that the person only passed through the present stop. Otherwise an answer that they took
    back there stays so.
    """
    options, journal = state.options, journal_of(repo, state)
    passed = journal.hold.answer if journal.hold and journal.hold.answer != hold.answer else None
    if passed and not is_walking_back:
        retiring.release(repo, journal)
    answer = next((answer for answer in journal.pending if hold.answer and answer.id == hold.answer.id), None)
    journal.hold = replace(hold, answer=answer)
    if isinstance(state.phase, Finishing):
        options = replace(options, replaces=branch_made(repo, state))
    fresh = State(
        operation=state.operation,
        plan=state.plan,
        options=options,
        settings=state.settings,
        settings_file=state.settings_file,
        tip=state.plan.onto.commit,
        journal=journal,
        earlier_work=state.earlier_work,
        closing_notes=state.closing_notes,
        local_branch=state.local_branch,
    )
    if passed and is_walking_back:
        fresh.notes.append(messages.ANSWER_PASSED())
    if options.replaces and isinstance(state.phase, Finishing):
        repo.require_movable_branch(options.to, options.replaces)
        fresh.notes.append(messages.BRANCH_WILL_MOVE(name=options.to, commit=options.replaces))
    if hold.commit:
        fresh.notes.append(
            messages.COMMIT_TAKEN_BACK(commit=hold.commit, subject=repo.objects.commit(hold.commit).subject)
        )
    if hold.answer and hold.answer.work and not (hold.commit and hold.answer.kind == "added"):
        fresh.notes.append(messages.ANSWER_TAKEN_BACK(commit=hold.answer.work))
        if commits := [one for one in retiring.separate_commits(repo, hold.answer) if one != hold.commit]:
            fresh.notes.append(messages.COMMITS_STAY(commits=commits))
    return fresh
