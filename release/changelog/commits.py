"""Finding the commits of a range that each stand for a pull request, or that were pushed without one."""

from collections.abc import Sequence

from ...core.git import Commit, Repository
from ...core.github.pull_requests import own_pull_request

_GITHUB_COMMITTER = b"<noreply@github.com>"


def landed_commits(repo: Repository, tip: str, excluded: Sequence[str]) -> list[Commit]:
    """List the commits that get an entry in the notes, oldest first, without the history of `excluded`.

    These are the commits of the first-parent line. Merges are walked into, to find the pull requests behind them.
    """
    in_range = repo.history.commits(tip, *(f"^{commit}" for commit in excluded))
    position = {commit: index for index, commit in enumerate(in_range)}
    # Each commit comes with whether it is inside a pull request.
    pending = [(tip, False)]
    seen: set[str] = set()
    found: list[Commit] = []
    while pending:
        commit_id, is_inside_pull = pending.pop()
        if commit_id not in position or commit_id in seen:
            continue
        seen.add(commit_id)
        commit = repo.objects.commit(commit_id)
        if _gets_an_entry(commit, is_inside_pull):
            found.append(commit)
        if own_pull_request(commit.subject):
            # Its own commits are visited last, so that one that is also on the main line counts as outside.
            pending[:0] = ((parent, True) for parent in commit.parents[1:])
            parents = commit.parents[:1]
        else:
            # If a merge has the tree of one side, the other sides brought nothing in.
            same_tree = [parent for parent in commit.parents if repo.objects.commit(parent).tree == commit.tree]
            parents = same_tree[:1] or commit.parents
        pending += ((parent, is_inside_pull) for parent in parents)
    return sorted(found, key=lambda commit: position[commit.id])


def _gets_an_entry(commit: Commit, is_inside_pull: bool) -> bool:
    has_number = bool(own_pull_request(commit.subject))
    is_merge = len(commit.parents) > 1
    if is_inside_pull:
        # A feature branch collects pull requests of its own. A cherry-pick has a number too, but another committer.
        return has_number and (is_merge or _GITHUB_COMMITTER in commit.committer)
    return has_number or not is_merge
