"""Building the report, for kfork's last rebase or for any two series."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from ...core.git import Repository
from ..auditing.compare import Auditor
from ..auditing.findings import audit_findings
from ..auditing.model import MissingLines, SeriesComparison
from ..auditing.ranges import plan_between
from ..model import Plan, Ref
from ..proof import Proof
from . import messages
from .attention import finding_items, patch_items, rebase_items
from .model import AttentionItem, Concern, ReportedPatch, ReviewReport
from .outcomes import PatchOutcome, audited_outcome, replayed_outcome
from .patch_dependencies import direct_dependencies
from .shared_functions import SharedFunctionFinder
from .stored_rebase import StoredRebase, load_rebase
from .upstream_changes import FindRemovedApis, find_upstream_changes

_MAX_RANGE_DIFF_LINES = 400
_NOT_IN_RANGE_DIFFS = ("**/vendor/**", "**/go.sum", "**/go.work.sum")


class _RebaseFacts(NamedTuple):
    """What is known about the rebase to report on, from kfork's record of it or from an audit alone."""

    plan: Plan
    result: Ref
    comparison: SeriesComparison
    outcomes: list[PatchOutcome]
    # Those about the rebase as a whole.
    items: list[AttentionItem]
    proof: Proof | None = None


def gather_report(folder: Path, series: Sequence[str] | None, find_removed_apis: FindRemovedApis) -> ReviewReport:
    """Build the report on two ranges, old and new. Without them, it is on the rebase in progress or the last one."""
    if series and len(series) != 2:
        raise messages.NOT_TWO_SERIES()
    with Repository(folder) as repo:
        facts = _facts_of_ranges(repo, *series) if series else _facts_of_stored_rebase(repo)
        plan = facts.plan
        log = repo.history.log("--no-merges", "--first-parent", facts.result.commit, f"^{plan.onto.commit}")
        new_subjects = {entry.id: entry.subject for entry in reversed(log)}
        patches = tuple(_reported_patches(repo, facts.outcomes, list(new_subjects)))
        from_patches = {outcome.new_commit for outcome in facts.outcomes}
        return ReviewReport(
            old_base=plan.old_base,
            branch=plan.branch,
            onto=plan.onto,
            result=facts.result,
            attention=_attention(repo, facts),
            patches=patches,
            superseded=len(facts.outcomes) - len(patches),
            added=tuple(Ref(subject, commit) for commit, subject in new_subjects.items() if commit not in from_patches),
            upstream=find_upstream_changes(repo, plan, find_removed_apis),
            proof=facts.proof,
        )


def _facts_of_ranges(repo: Repository, old: str, new: str) -> _RebaseFacts:
    plan, settings, result = plan_between(repo, old, new)
    comparison = Auditor(repo, plan, settings, result.commit).audit()
    return _RebaseFacts(plan, result, comparison, [audited_outcome(patch) for patch in comparison.patches], [])


def _facts_of_stored_rebase(repo: Repository) -> _RebaseFacts:
    rebase = load_rebase(repo)
    comparison = Auditor(repo, rebase.plan, rebase.settings, rebase.result.commit).audit()
    comparison = comparison._replace(missing=_losses_of(repo, rebase, comparison.missing))
    outcomes = [replayed_outcome(patch) for patch in rebase.plan.patches]
    return _RebaseFacts(rebase.plan, rebase.result, comparison, outcomes, list(rebase_items(rebase)), rebase.proof)


def _losses_of(repo: Repository, rebase: StoredRebase, missing: list[MissingLines]) -> list[MissingLines]:
    """Return those of the audit's missing lines that kfork's rebase lost."""
    # Lines that merely changed need no item, because each resolved file has one already.
    losses = [lines for lines in missing if lines.fate == "lost"]
    if rebase.pending:
        # Patches still to come are not lost, and the changes of merge commits come last of all.
        losses = [lines for lines in losses if lines.patch and lines.patch.commit not in rebase.pending]
    if rebase.result.commit != rebase.tip:
        # A later commit may restore a loss. What it removes itself is plain to see, and no loss of the rebase.
        missing_at_tip = {
            (lines.path, lines.line)
            for lines in Auditor(repo, rebase.plan, rebase.settings, rebase.tip).audit().missing
        }
        losses = [lines for lines in losses if (lines.path, lines.line) in missing_at_tip]
    return losses


def _attention(repo: Repository, facts: _RebaseFacts) -> tuple[AttentionItem, ...]:
    """Return all that a reviewer should look at, most urgent first."""
    items = list(finding_items(audit_findings(repo, facts.plan.branch.commit, facts.result.commit, facts.comparison)))
    shared_functions = SharedFunctionFinder(repo, facts.plan)
    for outcome in facts.outcomes:
        items += patch_items(outcome, shared_functions)
    items += facts.items
    return tuple(sorted(items, key=lambda item: get_args(Concern).index(item.concern)))


def _reported_patches(repo: Repository, outcomes: list[PatchOutcome], new_series: list[str]) -> Iterator[ReportedPatch]:
    """Yield the row of each old patch that is not superseded."""
    # A new commit that holds several old patches is shown as the first of them.
    old_by_new = {outcome.new_commit: outcome.patch.commit for outcome in reversed(outcomes) if outcome.new_commit}
    dependencies = direct_dependencies(repo, new_series)
    for outcome in outcomes:
        patch = outcome.patch
        if patch.reason == "superseded":
            continue
        new_commit = outcome.new_commit
        range_diff = None
        needs: tuple[str, ...] = ()
        if new_commit:
            needs = tuple(old_by_new[other] for other in dependencies.get(new_commit, ()) if other in old_by_new)
            if old_by_new[new_commit] == patch.commit:
                range_diff = _range_diff(repo, patch.commit, new_commit)
        yield ReportedPatch(patch.commit, patch.subject, outcome.fate, new_commit, patch.evidence, range_diff, needs)


def _range_diff(repo: Repository, old_commit: str, new_commit: str) -> str | None:
    """Return how the diffs of two commits differ, cut to a length that can be read. None if they do not."""
    old = repo.objects.commit(old_commit)
    if not old.parents or repo.diffs.of(old_commit) == repo.diffs.of(new_commit):
        return None
    lines = repo.patching.range_diff(old, repo.objects.commit(new_commit), *_NOT_IN_RANGE_DIFFS).split("\n")
    excess = len(lines) - _MAX_RANGE_DIFF_LINES
    if excess > 0:
        lines[_MAX_RANGE_DIFF_LINES:] = [str(messages.RANGE_DIFF_TRUNCATED(lines=excess))]
    return "\n".join(lines) or None
