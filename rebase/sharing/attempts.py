"""Going on from other attempts at a rebase. `take-over` and `sync` share this."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...core.git import Repository
from ..engine import AT_THE_END, Journal, RebaseResult, Session, State, UnfinishedWork, branch_made, journal_of
from ..model import Plan
from . import messages
from .exchange import Fetched, last_seen
from .joining import Joined, lacks


class OwnAttempt(NamedTuple):
    """What this clone has of a rebase."""

    # Empty if it has made no attempt. If that has landed, it has only the commits that were added afterwards.
    journal: Journal
    # The commit of the new branch, if the attempt has made that.
    branch: str | None
    # Its tip, if it has answers and the fork has moved onto its base without it.
    left_behind: str | None = None
    # Its plan, unless it has landed.
    plan: Plan | None = None


def own_attempt(repo: Repository, session: Session, to: str, fork: str) -> OwnAttempt:
    """Return this clone's attempt at the new branch `to`. `fork` is the commit that is to be rebased now."""
    current = session.settled()
    state = current or session.last_finished()
    if state is None or state.options.to != to or not (current or state.journal):
        return OwnAttempt(Journal(), None)
    made = state.options.replaces if current and repo.find(f"refs/heads/{to}") else branch_made(repo, state)
    # Deleting the branch of a finished rebase gives that rebase up.
    if not (current or made):
        return OwnAttempt(Journal(), None)
    journal = journal_of(repo, state) if current else finished_journal(repo, state)
    if not has_landed(repo, state.plan.branch.commit, state.plan.onto.commit, fork):
        return OwnAttempt(journal, made, plan=state.plan)
    assert state.journal is not None
    is_left_behind = state.journal.answers and not repo.history.is_ancestor(state.tip, fork)
    added = Journal(pending=journal.pending[len(state.journal.answers) :])
    return OwnAttempt(added, made, state.tip if is_left_behind else None)


def finished_journal(repo: Repository, state: State) -> Journal:
    """Return a finished rebase's journal. A commit that was shared, and has since left its branch, is withdrawn."""
    journal, seen = journal_of(repo, state), last_seen(repo, state.options.to)
    gone = (answer for answer in (lacks(journal, seen.rebase.journal) if seen else ()) if answer.stop == AT_THE_END)
    journal.withdrawn += [answer.id for answer in gone if repo.history.is_ancestor(state.tip, answer.before)]
    return journal


def has_landed(repo: Repository, branch: str, onto: str, fork: str) -> bool:
    """Return whether the fork has moved onto the new base of an earlier rebase, which settles that one's answers."""
    return repo.history.is_ancestor(onto, fork) and not repo.history.is_ancestor(onto, branch)


def require_no_unshared_work(repo: Repository, session: Session, shared: Iterable[Fetched | None] = ()) -> None:
    """Refuse if a person has begun something at the present stop that none of some shared rebases has.

    A take-over that was killed may have left just a part of what one has.
    """
    work = session.unfinished_work()
    known = (one.rebase.work for one in shared if one and one.rebase.work)
    if work and not any(
        work.head in (work.tip, other.head) and repo.diffs.of(work.files).items() <= repo.diffs.of(other.files).items()
        for other in known
    ):
        raise messages.UNSHARED_WORK()


def restart(
    session: Session,
    state: State,
    joined: Joined,
    own: OwnAttempt,
    records: Sequence[str],
    work: UnfinishedWork | None = None,
) -> RebaseResult:
    """Run a new attempt with a joined journal, and with the resolutions and the unfinished work that were shared."""
    state.notes += joined.notes
    if own.left_behind:
        state.notes.append(messages.ATTEMPT_LEFT_BEHIND(commit=own.left_behind))
    kept = (own.left_behind, *(answer.work for answer in joined.overruled))
    return session.restart(state, records, work, kept=list(filter(None, kept)))
