"""`rebase take-over`: replaying a shared rebase in this clone."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ...core.config import FILE_NAME, RebaseSettings, load_settings
from ...core.git import Repository
from ...core.notes import Note
from ...core.progress import Progress
from ...core.redaction import redact
from ..ends import Ends
from ..engine import Hold, RebaseResult, Session, State, busy
from ..model import Ref
from ..operation import Request, new_attempt, options_for, require_startable
from ..planning.planner import make_plan
from . import messages
from .attempts import OwnAttempt, own_attempt, require_no_unshared_work, restart
from .exchange import RESULT_REFS, SHARED_REFS, Exchange, Fetched, last_seen
from .joining import join
from .shared_rebase import SharedRebase


class LocalChoices(NamedTuple):
    """What only the person who takes a rebase over may choose."""

    caller: Path
    commands: tuple[str, ...] | None
    worktree: Path | None


def take_over_rebase(
    repo: Repository, session: Session, remote: str, name: str | None, choices: LocalChoices, progress: Progress
) -> RebaseResult:
    """Replay a shared rebase in this clone, with this clone's settings and whatever answers it has to add."""
    with session.locked():
        exchange = Exchange(repo, remote)
        current = session.settled()
        if current and current.worktree_holds(choices.caller):
            # That folder's kfork.toml is the rebase's, and so may have been fetched.
            raise messages.IN_THE_WORKTREE()
        repo.fetch_full_history([remote, *repo.remotes()])
        shared = _choose(exchange, name, current)
        rebase = shared.rebase
        repo.require_branch_name(rebase.to, "the shared rebase")
        if current and current.options.to != rebase.to:
            raise busy(current)
        require_no_unshared_work(repo, session, (shared, last_seen(repo, rebase.to)))
        own = own_attempt(repo, session, rebase.to, rebase.branch.commit)
        joined = join(rebase.journal, own.journal)
        replaces = own.branch or _copy_of_result(repo, exchange, rebase)

        settings = load_settings(repo, repo.find("HEAD") or repo.objects.empty_tree).rebase
        ends, end_notes = _newest_ends(repo, rebase, own)
        request = Request(
            ends,
            rebase.to,
            regenerate=rebase.regenerate,
            signoff=rebase.signoff,
            worktree=None if current else choices.worktree,
            commands=choices.commands,
            build=rebase.build or None,
            merge=rebase.merge,
        )
        options = replace(options_for(repo, request, settings), replaces=replaces)
        require_startable(session, options, "the shared rebase")
        progress(f"Replaying what {shared.by} shared")
        notes = [messages.TAKEN_OVER(by=shared.by), *end_notes, *_differences(repo, rebase, settings)]
        journal = joined.journal
        lacks_commands = len(options.commands) < rebase.commands
        if lacks_commands:
            notes.append(messages.COMMANDS_NOT_SHARED(count=rebase.commands))
        if journal.hold is None and (rebase.work or (lacks_commands and rebase.status == "exec-failed")):
            # Without the hold, this clone might get past that stop, and leave behind what was begun or had failed.
            journal.hold = Hold(rebase.work.patch if rebase.work else None)
        state = new_attempt(repo, make_plan(repo, ends, settings), options, settings, journal)
        state.notes += notes
        state.closing_notes = (messages.SHARE_AGAIN(remote=redact(remote)),)
        result = restart(session, state, joined, own, rebase.records, rebase.work)
        exchange.mark_seen(rebase.to, shared.commit)
        if rebase.status == "finished" == result.status and repo.objects.tree_id(state.tip) != repo.objects.tree_id(
            rebase.tip
        ):
            return result.noted(messages.RESULT_DIFFERS(tip=rebase.tip, to=rebase.to))
        return result


def _newest_ends(repo: Repository, rebase: SharedRebase, own: OwnAttempt) -> tuple[Ends, list[Note]]:
    """Return the shared ends, with each of this clone's attempt that has gone beyond the shared one."""
    ends, plan = Ends(rebase.old_base.ref, rebase.branch.ref, rebase.onto.ref), own.plan
    notes: list[Note] = []
    if plan is None:
        return ends, notes

    def is_newer(mine: Ref, shared: Ref) -> bool:
        if repo.history.is_ancestor(mine.commit, shared.commit):
            return False
        is_ahead = repo.history.is_ancestor(shared.commit, mine.commit)
        template = messages.OWN_END_KEPT if is_ahead else messages.OWN_END_GIVEN_UP
        notes.append(template(name=mine.name, commit=mine.commit, shared=shared.commit))
        return is_ahead

    old_base, branch = (plan.old_base, plan.branch) if is_newer(plan.branch, ends.branch) else ends[:2]
    return Ends(old_base, branch, plan.onto if is_newer(plan.onto, ends.onto) else ends.onto), notes


def _copy_of_result(repo: Repository, exchange: Exchange, rebase: SharedRebase) -> str | None:
    """Return the commit of the new branch here, if that is only a copy of a result which sync has pushed."""
    tip = repo.find(f"refs/heads/{rebase.to}")
    copies = (repo.find(f"refs/remotes/{remote}/{rebase.to}") for remote in repo.remotes())
    return tip if rebase.to in exchange.below(RESULT_REFS) and tip in copies else None


def _choose(exchange: Exchange, name: str | None, current: State | None) -> Fetched:
    """Fetch the rebase that is meant: the named one, the one in progress here, the only one, or the unfinished one."""
    names = sorted(exchange.below(SHARED_REFS))
    remote = exchange.remote.name
    if not names:
        raise messages.NOTHING_SHARED(remote=remote)
    if name is not None and name not in names:
        raise messages.NOT_SHARED(name=name, remote=remote, names=names)
    name = name or (current.options.to if current and current.options.to in names else None)
    candidates = list(filter(None, map(exchange.fetch, [name] if name else names)))
    if len(candidates) > 1:
        candidates = [shared for shared in candidates if shared.rebase.status != "finished"]
    if len(candidates) != 1:
        raise messages.SEVERAL_SHARED(remote=remote, names=names)
    return candidates[0]


def _differences(repo: Repository, rebase: SharedRebase, settings: RebaseSettings) -> list[Note]:
    """Return a note if the shared branch has other settings for a rebase than this clone, which uses its own."""
    is_same = not repo.objects.file(rebase.branch.commit, FILE_NAME) or rebase.committed_settings(repo) == settings
    return [] if is_same else [messages.OWN_SETTINGS(branch=rebase.branch.name, commit=rebase.branch.commit)]
