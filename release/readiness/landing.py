"""Deciding whether a pull request or a commit has reached a branch."""

from ...core.errors import KforkError
from ...core.git import Commit, Repository
from ...core.github.api import GitHub
from ...core.github.errors import GitHubError
from ...core.github.pull_requests import pull_requests
from ...rebase import Ref
from ..backports.presence import as_written, claimed_copies, present
from ..backports.selection import Selection, pull_request, select
from . import messages
from .model import ItemStatus


def change_status(repo: Repository, github: GitHub | None, change: int | str, branch: Ref) -> ItemStatus:
    """Return whether a branch has a change, which is a pull request's number or a commit's name."""
    try:
        source = pull_request(repo, github, change) if isinstance(change, int) else select(repo, None, [change])
    except GitHubError:
        raise
    except KforkError as error:
        # The original is not in this clone, but the branch may have a commit that says it is a backport of it.
        mentions = repo.history.log(branch.commit, "--fixed-strings", f"--grep={change}")
        copy = next((entry for entry in mentions if change in pull_requests(entry)), None)
        if copy and _is_still_applied(repo, copy.id, branch):
            return ItemStatus("done", messages.COPY_WITHOUT_ORIGINAL(copy=copy.id))
        return ItemStatus("unknown", messages.NOT_FOUND(cause=error.cause, hint=error.hint))
    return _status_by_replay(repo, source, branch)


def _status_by_replay(repo: Repository, source: Selection, branch: Ref) -> ItemStatus:
    """Replay a change's commits on the branch, to see whether any would still change it."""
    evidence = present(repo, source.picks, branch.commit)
    absent = [pick for pick in source.picks if pick.id not in evidence and pick.tree != repo.objects.parent_tree(pick)]
    if not absent and evidence:
        return ItemStatus("done", messages.PRESENT(evidence=next(iter(evidence.values()))))
    if not absent:
        return ItemStatus("done", messages.EMPTY())
    tree = repo.objects.commit(branch.commit).tree
    merges = [repo.merges.pick(as_written(repo, pick), tree) for pick in absent]
    if not merges[0].conflicts:
        return ItemStatus("missing", messages.NOT_APPLIED(paths=list(repo.diffs.between(tree, merges[0].tree))))
    # A replay can't recognise a backport that was adapted by hand. It is trusted for the files that it changes.
    copies = _applied_copies(repo, source, absent, branch)
    if not copies:
        return ItemStatus("missing", messages.CONFLICTS(paths=merges[0].paths))
    changed = {path for copy in copies for path in repo.diffs.between(repo.objects.parent_tree(copy), copy.tree)}
    needed = {path for merge in merges for path in (*merge.paths, *repo.diffs.between(tree, merge.tree))}
    copy_ids = [copy.id for copy in copies]
    if left_out := sorted(needed - changed):
        return ItemStatus("missing", messages.PARTIAL_COPY(copies=copy_ids, paths=left_out))
    return ItemStatus("done", messages.ADAPTED_COPY(copies=copy_ids))


def _applied_copies(repo: Repository, source: Selection, picks: list[Commit], branch: Ref) -> list[Commit]:
    """Return the branch's commits that say they are copies of `picks` and were not undone, if every pick has one."""
    by_origin = {pick.id: claimed_copies(repo, pick.id, branch.commit) for pick in source.picks}
    if any(by_origin.values()):
        # Where commits were picked one by one, a pull request's number does not vouch for the rest.
        groups = [by_origin[pick.id] for pick in picks]
    else:
        entries = repo.history.log(branch.commit, f"^{source.picks[-1].id}")
        groups = [[entry.id for entry in entries if number in pull_requests(entry)] for number in source.pulls]
    applied = [[copy for copy in group if _is_still_applied(repo, copy, branch)] for group in groups]
    if not all(applied):
        return []
    return [repo.objects.commit(copy) for group in applied for copy in group]


def _is_still_applied(repo: Repository, commit: str, branch: Ref) -> bool:
    """Return whether the branch still has the changes of one of its own commits."""
    picks = select(repo, None, [commit]).picks
    return len(present(repo, picks, branch.commit)) == len(picks)
