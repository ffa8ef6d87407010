"""Checking git's clean pick of one commit that is no patch, such as a person's from an earlier attempt."""

from ...core.config import RebaseSettings
from ...core.git import Commit, Repository
from ..model import Patch, Plan, Ref
from .claim import Claim, Edit
from .dead_replacements import dead_replacements
from .differences import revivals
from .misplaced import misplaced_lines
from .prove import compare


def wrongly_merged(repo: Repository, settings: RebaseSettings, commit: Commit, tip: str, result: str) -> set[str]:
    """Return the files in which a pick on `tip` that gives the tree `result` is misplaced, or has no effect."""
    before = repo.objects.tree_id(tip)
    if before == repo.objects.parent_tree(commit):
        return set()
    patch = Patch(commit.id, commit.subject)
    shared = repo.history.merge_bases(tip, commit.id) or [tip]
    plan = Plan(
        branch=Ref(commit.id, commit.id),
        onto=Ref(tip, tip),
        fork=None,
        upstream_range=(tip, *(f"^{base}" for base in shared)),
        patches=(patch,),
    )
    claim = Claim(plan, settings, result, [patch], [Edit(before, result, "replay", (patch,))])
    ledger = compare(repo, claim, [], skip_derived=True)
    paths = {found.path for found in (*revivals(ledger, claim), *misplaced_lines(ledger, claim))}
    return paths.union(path for path, _ in dead_replacements(ledger, claim))
