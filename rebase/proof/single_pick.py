"""Checking git's clean merge of a single change, such as a person's commit from an earlier attempt."""

from typing import NamedTuple

from ...core.config import RebaseSettings
from ...core.git import Commit, Repository
from ..model import ForkBase, Patch, Plan, Ref
from .claim import Claim, Edit
from .comparison import compare
from .dead_replacements import dead_replacements
from .differences import revivals
from .misplaced import misplaced_lines
from .model import DifferenceKind


class Fault(NamedTuple):
    """Lines of one file that a clean merge has put in the wrong place, brought back or left without effect."""

    path: str
    kind: DifferenceKind
    # Each with its sign, as in a `Difference`.
    lines: list[tuple[str, bytes]]

    @property
    def texts(self) -> set[bytes]:
        """Its lines without their indentation, and without those that only name their place."""
        return {line.strip() for sign, line in self.lines if sign != " "}


def faults_of_merge(repo: Repository, base: str, ours: str, theirs: str, result: str) -> list[Fault]:
    """Return the faults of the tree `result` as a merge of three trees that have no history."""
    root = repo.objects.scaffold(base)
    onto, branch = (repo.objects.scaffold(side, root) for side in (ours, theirs))
    patch = Patch(branch, "")
    plan = Plan(
        branch=Ref(branch, branch),
        onto=Ref(onto, onto),
        fork=ForkBase(Ref(root, root), root, None),
        upstream_range=(onto, f"^{root}"),
        patches=(patch,),
    )
    claim = Claim(plan, RebaseSettings(), result, [patch], [Edit(ours, result, "replay", (patch,))])
    ledger = compare(repo, claim, [], skip_derived=True)
    return [
        *(Fault(one.path, "revived", [("+", line) for line in one.lines]) for one in revivals(ledger, claim)),
        *(Fault(one.path, one.kind, one.lines) for one in misplaced_lines(ledger, claim)),
    ]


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
