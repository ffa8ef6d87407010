"""`rebase share`: pushing a rebase with its answers, without overwriting anyone unnoticed."""

from msgspec import Struct

from ...core.config import RebaseSettings
from ...core.errors import KforkError
from ...core.git import Repository, person
from ...core.notes import Note
from ..engine import Finishing, Session
from . import messages, shared_rebase
from .exchange import SHARED_REFS, Exchange, Fetched, last_seen
from .joining import lacks
from .shared_rebase import SharedRebase


class ShareResult(Struct, frozen=True, kw_only=True):
    """What `share` has pushed."""

    # The new branch, which names the rebase on the remote.
    to: str
    remote: str
    ref: str
    commit: str
    # "finished", "interrupted" or the status of the rebase's stop.
    status: str
    # The number of answers.
    answers: int
    # Whether it holds work that was begun at the stop.
    has_unfinished_work: bool
    # False if the remote had just this already.
    is_new: bool
    notes: tuple[Note, ...] = ()


def share_rebase(repo: Repository, session: Session, remote: str, *, force: bool) -> ShareResult:
    """Push the rebase in progress, or else the last one."""
    with session.locked():
        state = session.settled() or session.last_finished()
        if state is None:
            raise messages.NOTHING_TO_SHARE()
        if isinstance(state.phase, Finishing) and not repo.find(f"refs/heads/{state.options.to}"):
            raise messages.BRANCH_DELETED(name=state.options.to)
        if state.plan.doubts:
            raise messages.NOT_SHAREABLE()
        rebase = shared_rebase.describe(repo, state, session.unfinished_work())
        notes = [messages.UNTRACKED_NOT_SHARED(paths=paths) for paths in [session.untracked_files()] if paths]
        if state.settings.override != (rebase.committed_settings(repo) or RebaseSettings()).override:
            notes.append(messages.OVERRIDES_NOT_SHARED(branch=rebase.branch.name))
        exchange = Exchange(repo, remote)
        there = _fetch(exchange, rebase.to, force=force)
        if there:
            rebase.journal.withdrawn += [
                one for one in there.rebase.journal.withdrawn if one not in rebase.journal.known_ids
            ]
        if there and there.rebase == rebase:
            commit = there.commit
            exchange.mark_seen(rebase.to, commit)
        else:
            overwritten = there if there and not _may_replace(repo, exchange, there, rebase) else None
            if overwritten and not force:
                raise messages.SHARED_BY_ANOTHER(by=overwritten.by, name=rebase.to, remote=remote)
            if overwritten:
                notes.append(messages.REPLACED(by=overwritten.by, commit=overwritten.commit))
            if there:
                notes += _withdraw_missing_answers(rebase, there.rebase)
            commit = shared_rebase.write(repo, rebase, replaced=overwritten.commit if overwritten else None)
            exchange.push(rebase.to, commit)
        return ShareResult(
            to=rebase.to,
            remote=remote,
            ref=f"{SHARED_REFS}/{rebase.to}",
            commit=commit,
            status=rebase.status,
            answers=len(rebase.journal.answers),
            has_unfinished_work=rebase.work is not None,
            is_new=there is None or there.commit != commit,
            notes=tuple(notes),
        )


def _fetch(exchange: Exchange, name: str, *, force: bool) -> Fetched | None:
    """Return what the remote has under a name. With `force`, a damaged record counts as none."""
    try:
        return exchange.fetch(name)
    except KforkError as error:
        if force and messages.DAMAGED.matches(error):
            return None
        raise


def _withdraw_missing_answers(rebase: SharedRebase, replaced: SharedRebase) -> list[Note]:
    """Mark the answers that only the replaced rebase has as withdrawn, so that no other clone brings them back."""
    given_up = lacks(rebase.journal, replaced.journal)
    rebase.journal.withdrawn += [answer.id for answer in given_up]
    return [messages.ANSWER_WITHDRAWN(by=one.by, commit=one.work or one.patch or one.before) for one in given_up]


def _may_replace(repo: Repository, exchange: Exchange, there: Fetched, rebase: SharedRebase) -> bool:
    """Return whether sharing a rebase loses nothing that its author does not know of."""
    seen = last_seen(repo, rebase.to)
    user = person(repo.identity()).decode(errors="replace")
    # What a person has shared before and no longer has, they have given up.
    given_up = {
        answer.id
        for one in (seen, there)
        if one and one.by == user and exchange.has_seen(one)
        for answer in one.rebase.journal.answers
    }
    loses_nothing = all(answer.id in given_up for answer in lacks(rebase.journal, there.rebase.journal))
    # A run of sync adds no answer of its own, and the next run makes its result again.
    return loses_nothing and (exchange.has_seen(there) or there.rebase.sync_settings is not None)
