"""Deciding whether a pull request or a commit has reached a branch."""

from collections.abc import Sequence

from ...core.errors import KforkError
from ...core.git import Repository
from ...core.github.api import GitHub
from ...core.github.errors import GitHubError
from ...core.github.pull_requests import pull_requests
from ...rebase import Ref
from ..backports.presence import Verdict, judge_picks
from ..backports.selection import pull_request, select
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
    return _status_of(list(judge_picks(repo, source, branch.commit).values()))


def _status_of(verdicts: Sequence[Verdict]) -> ItemStatus:
    """Sum up the verdicts on a change's commits."""
    absent = [verdict for verdict in verdicts if not verdict.is_present]
    whole = Verdict.of_parts(absent or verdicts)
    if not verdicts:
        return ItemStatus("done", messages.EMPTY())
    if not absent and whole.adapted_by:
        return ItemStatus("done", messages.ADAPTED_COPY(copies=whole.adapted_by))
    if not absent:
        return ItemStatus("done", messages.PRESENT(evidence=whole.evidence))
    if whole.moved:
        return ItemStatus("missing", messages.MOVED(paths=whole.moved))
    if whole.altered:
        return ItemStatus("missing", messages.ALTERED(paths=whole.altered))
    if whole.overridden:
        return ItemStatus("missing", messages.OVERRIDDEN(modules=whole.overridden))
    if whole.undone_by:
        return ItemStatus("missing", messages.UNDONE(commits=whole.undone_by))
    if whole.claimed_by:
        return ItemStatus("missing", messages.PARTIAL_COPY(copies=whole.claimed_by, paths=whole.lacking))
    # A later commit may conflict only because the first is missing.
    if absent[0].conflicts:
        return ItemStatus("missing", messages.CONFLICTS(paths=absent[0].conflicts))
    return ItemStatus("missing", messages.NOT_APPLIED(paths=whole.unapplied))


def _is_still_applied(repo: Repository, commit: str, branch: Ref) -> bool:
    """Return whether the branch still has the changes of one of its own commits."""
    verdicts = judge_picks(repo, select(repo, None, [commit]), branch.commit)
    return bool(verdicts) and all(verdict.is_present for verdict in verdicts.values())
