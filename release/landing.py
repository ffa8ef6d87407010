"""Whether a pull request or a commit has reached a branch."""

from typing import Literal, NamedTuple

from ..core.errors import KforkError
from ..core.git import Commit, Repository
from ..rebase.model import Ref, listing, short
from ..rebase.pulls import pull_requests
from ..rebase.tags import Tag
from ..rebase.upstream import Upstream
from .backports.presence import as_written, present
from .backports.sources import Source, pull_request, select
from .github.api import GitHub
from .github.transport import GitHubError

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
        if copy := next((entry for entry in mentions if change in pull_requests(entry)), None):
            return Verdict("done", f"{short(copy.id)} says that it backports it; the original is not here to replay")
        return Verdict("unknown", f"{error.cause}. {error.hint.removesuffix('.')}")
    return _judge(repo, source, branch)


def _judge(repo: Repository, source: Source, branch: Ref) -> Verdict:
    repo.merges.take_attributes(branch.commit, {})
    there = present(repo, source.picks, branch.commit)
    rest = [pick for pick in source.picks if pick.id not in there and pick.tree != repo.objects.parent_tree(pick)]
    if not rest:
        return Verdict("done", next(iter(there.values()), "it changes nothing"))
    tree = repo.objects.commit(branch.commit).tree
    first = repo.merges.pick(as_written(repo, rest[0]), tree)
    if not first.conflicts:
        return Verdict("missing", f"it would still change {listing(list(repo.diffs.between(tree, first.tree)))}")
    # A backport that was adapted by hand can't be recognised by replaying, so here its word is taken.
    if evidence := _adapted_copy(repo, source, rest, branch):
        return Verdict("done", f"it conflicts, but the branch has an adapted copy: {evidence}")
    return Verdict("missing", f"it conflicts in {listing(first.paths)}")


def _adapted_copy(repo: Repository, source: Source, picks: list[Commit], branch: Ref) -> str | None:
    history = Upstream(repo, (branch.commit, *(f"^{parent}" for parent in source.picks[0].parents)))
    verdicts = [history.by_reference(pick, Tag("backport", pick.subject, source.pulls)) for pick in picks]
    if not all(verdict.evidence for verdict in verdicts):
        return None
    return (verdicts[0].evidence or "").replace("upstream picked it as", "picked as")
