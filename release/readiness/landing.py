"""Deciding whether a pull request or a commit has reached a branch."""

from collections.abc import Sequence

from ...core.errors import KforkError
from ...core.git import Commit, Repository
from ...core.github.api import GitHub
from ...core.github.errors import GitHubError
from ...core.github.pull_requests import PICKED_FROM, pull_requests
from ...rebase import Ref
from ..backports.messages import PULL_AMBIGUOUS
from ..backports.net_change import Fitted, judge_selection
from ..backports.planning import branch_prefix
from ..backports.presence import Verdict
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
        # Without the original, nothing can confirm a commit that says it is a backport of it.
        mentions = repo.history.log(branch.commit, "--fixed-strings", f"--grep={change}")
        copy = next((entry for entry in mentions if change in pull_requests(entry)), None)
        if copy and not PULL_AMBIGUOUS.matches(error):
            return ItemStatus("unknown", messages.COPY_WITHOUT_ORIGINAL(copy=copy.id))
        return ItemStatus("unknown", messages.NOT_FOUND(cause=error.cause, hint=error.hint))
    if isinstance(change, int) and github is None and (own := _own_copy(repo, source.picks, branch)):
        return ItemStatus("unknown", messages.COPY_WITHOUT_ORIGINAL(copy=own))
    return status_of(judge_selection(repo, source, branch.commit))


def _own_copy(repo: Repository, picks: Sequence[Commit], branch: Ref) -> str | None:
    """Return a pick that is the branch's own copy of a commit which is not here, and so can't be judged by itself."""

    def lacks_original(pick: Commit) -> bool:
        originals = PICKED_FROM.findall(pick.text)
        return not all(map(repo.find, originals)) if originals else bool(branch_prefix(repo, pick.subject))

    copies = (pick.id for pick in picks if lacks_original(pick))
    return next((copy for copy in copies if repo.history.is_ancestor(copy, branch.commit)), None)


def status_of(fitted: Fitted) -> ItemStatus:
    """Sum up the verdicts on a change's commits."""
    if fitted.disputed:
        paths = list(dict.fromkeys(lines.path for lines in fitted.disputed))
        commits = list(dict.fromkeys(lines.commit for lines in fitted.disputed))
        return ItemStatus("unknown", messages.DISPUTED(paths=paths, commits=commits))
    verdicts = list(fitted.verdicts.values())
    absent = [verdict for verdict in verdicts if not verdict.is_present]
    whole = Verdict.of_parts(absent or verdicts)
    if not verdicts:
        return ItemStatus("done", messages.EMPTY())
    if not absent and whole.adapted_by and not whole.taken_back:
        return ItemStatus("adapted", messages.ADAPTED_COPY(copies=whole.adapted_by))
    if not absent:
        return ItemStatus("done", messages.PRESENT(evidence=whole.evidence))
    if whole.moved:
        return ItemStatus("missing", messages.MOVED(paths=whole.moved))
    if whole.copy_left_in:
        return ItemStatus("missing", messages.COPY_LEFT(copies=whole.left_copies, paths=whole.copy_left_in))
    if whole.commented_out:
        return ItemStatus("missing", messages.ALTERED(paths=whole.commented_out))
    if whole.held_back:
        return ItemStatus("missing", messages.HELD_BACK(paths=whole.held_back))
    if whole.overridden:
        return ItemStatus("missing", messages.OVERRIDDEN(modules=whole.overridden))
    if whole.undone_by:
        return ItemStatus("missing", messages.UNDONE(commits=whole.undone_by))
    if whole.reworked_by:
        return ItemStatus("missing", messages.REWORKED(commits=whole.reworked_by))
    if whole.claimed_by:
        return ItemStatus("missing", messages.PARTIAL_COPY(copies=whole.claimed_by, paths=whole.lacking))
    # A later commit may conflict only because the first is missing.
    if absent[0].conflicts:
        return ItemStatus("missing", messages.CONFLICTS(paths=absent[0].conflicts))
    return ItemStatus("missing", messages.NOT_APPLIED(paths=whole.unapplied or whole.lacking))
