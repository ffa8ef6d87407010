"""Checking git's clean merge of a single change, such as a person's commit from an earlier attempt."""

from ...core.config import RebaseSettings
from ...core.git import Commit, Repository
from ..model import ForkBase, Patch, Plan, Ref
from .claim import Claim, Edit
from .comparison import compare
from .dead_replacements import dead_replacements
from .differences import revivals
from .ledger import Ledger
from .misplaced import Fault, misplaced_lines


def faults_of_merge(repo: Repository, base: str, ours: str, theirs: str, result: str) -> list[Fault]:
    """Return the faults of the tree `result` as a merge of three trees that have no history."""
    root = repo.objects.scaffold(base)
    onto, branch = (repo.objects.scaffold(side, root) for side in (ours, theirs))
    plan = Plan(
        branch=Ref(branch, branch),
        onto=Ref(onto, onto),
        fork=ForkBase(Ref(root, root), root, None),
        upstream_range=(onto, f"^{root}"),
        patches=(Patch(branch, ""),),
    )
    return _faults(*_compared(repo, plan, RebaseSettings(), ours, result))


def wrongly_merged(repo: Repository, settings: RebaseSettings, commit: Commit, tip: str, result: str) -> set[str]:
    """Return the files in which a pick on `tip` that gives the tree `result` is misplaced, or has no effect."""
    before = repo.objects.tree_id(tip)
    if before == repo.objects.parent_tree(commit):
        return set()
    shared = repo.history.merge_bases(tip, commit.id) or [tip]
    plan = Plan(
        branch=Ref(commit.id, commit.id),
        onto=Ref(tip, tip),
        fork=None,
        upstream_range=(tip, *(f"^{base}" for base in shared)),
        patches=(Patch(commit.id, commit.subject),),
    )
    ledger, claim = _compared(repo, plan, settings, before, result)
    return {fault.path for fault in _faults(ledger, claim)}.union(path for path, _ in dead_replacements(ledger, claim))


def _compared(repo: Repository, plan: Plan, settings: RebaseSettings, before: str, result: str) -> tuple[Ledger, Claim]:
    """Compare the tree `result` with what is expected of a plan whose one patch was merged into the tree `before`."""
    claim = Claim(plan, settings, result, plan.patches, [Edit(before, result, "replay", plan.patches)])
    return compare(repo, claim, [], skip_derived=True), claim


def _faults(ledger: Ledger, claim: Claim) -> list[Fault]:
    revived = (Fault(one.path, [("+", line) for line in one.lines], "revived") for one in revivals(ledger, claim))
    return [*revived, *misplaced_lines(ledger, claim)]
