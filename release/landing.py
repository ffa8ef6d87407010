"""Whether a pull request or a commit has reached a branch."""

from typing import Literal, NamedTuple

from ..core.errors import KforkError
from ..core.git import Commit, Repository
from ..core.github.api import GitHub
from ..core.github.pull_requests import pull_requests
from ..core.github.transport import GitHubError
from ..core.text import listing, short
from ..rebase.model import Ref
from .backports.presence import as_written, claimed_copies, present
from .backports.sources import Source, pull_request, select

State = Literal["open", "missing", "unknown", "done", "waived"]


class Verdict(NamedTuple):
    state: State
    detail: str


def judge_change(repo: Repository, github: GitHub | None, change: int | str, branch: Ref) -> Verdict:
    try:
        source = pull_request(repo, github, change) if isinstance(change, int) else select(repo, None, [change])
    except GitHubError:
        raise
    except KforkError as error:
        mentions = repo.history.log(branch.commit, "--fixed-strings", f"--grep={change}")
        copy = next((entry for entry in mentions if change in pull_requests(entry)), None)
        if copy and _stands(repo, copy.id, branch):
            return Verdict("done", f"{short(copy.id)} says that it backports it; the original is not here to replay")
        return Verdict("unknown", f"{error.cause}. {error.hint.removesuffix('.')}")
    return _judge(repo, source, branch)


def _judge(repo: Repository, source: Source, branch: Ref) -> Verdict:
    there = present(repo, source.picks, branch.commit)
    rest = [pick for pick in source.picks if pick.id not in there and pick.tree != repo.objects.parent_tree(pick)]
    if not rest:
        return Verdict("done", next(iter(there.values()), "it changes nothing"))
    tree = repo.objects.commit(branch.commit).tree
    merges = [repo.merges.pick(as_written(repo, pick), tree) for pick in rest]
    if not merges[0].conflicts:
        return Verdict("missing", f"it would still change {listing(list(repo.diffs.between(tree, merges[0].tree)))}")
    # One that was adapted by hand can't be recognised by replaying. Its word is taken for the files that it changes.
    copies = _copies(repo, source, rest, branch)
    touched = {path for copy in copies for path in repo.diffs.between(repo.objects.parent_tree(copy), copy.tree)}
    owed = {path for merge in merges for path in (*merge.paths, *repo.diffs.between(tree, merge.tree))}
    if not copies:
        return Verdict("missing", f"it conflicts in {listing(merges[0].paths)}")
    names = listing([short(copy.id) for copy in copies])
    if left_out := sorted(owed - touched):
        return Verdict("missing", f"its copy, {names}, leaves out {listing(left_out)}")
    return Verdict("done", f"it conflicts, but the branch has an adapted copy: {names}")


def _copies(repo: Repository, source: Source, picks: list[Commit], branch: Ref) -> list[Commit]:
    """The commits that say they are these, and whose own changes are still there."""
    named = {pick.id: claimed_copies(repo, pick.id, branch.commit) for pick in source.picks}
    if any(named.values()):
        # Where commits were picked one by one, a pull request's number does not vouch for the rest.
        groups = [named[pick.id] for pick in picks]
    else:
        entries = repo.history.log(branch.commit, f"^{source.picks[-1].id}")
        groups = [[entry.id for entry in entries if number in pull_requests(entry)] for number in source.pulls]
    standing = [[copy for copy in group if _stands(repo, copy, branch)] for group in groups]
    return [repo.objects.commit(copy) for group in standing for copy in group] if all(standing) else []


def _stands(repo: Repository, copy: str, branch: Ref) -> bool:
    picks = select(repo, None, [copy]).picks
    return len(present(repo, picks, branch.commit)) == len(picks)
