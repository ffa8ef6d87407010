"""Building the report, for kfork's last rebase or for any two series."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from ...core.config import RebaseSettings
from ...core.git import Repository
from ...core.notes import Note
from ..auditing.compare import Auditor
from ..auditing.findings import audit_findings
from ..auditing.model import MissingLines, SeriesComparison
from ..auditing.ranges import plan_between
from ..breakage import find_breaks
from ..model import Break, Plan, Ref
from . import messages
from .attention import finding_items, rebase_items
from .breaks import break_item, remaining_breaks
from .derived_files import DerivedFiles
from .model import AttentionItem, Concern, ReportedPatch, ReviewReport
from .outcomes import PatchOutcome, audited_outcome, replayed_outcome
from .patch_dependencies import direct_dependencies
from .patch_items import PatchItems
from .range_diffs import PatchDifference, compare_versions
from .stored_rebase import StoredRebase, load_rebase
from .upstream_changes import ReleaseCatalog, find_upstream_changes

_COMMIT_ID = re.compile(r"\b[0-9a-f]{40}\b")


class _RebaseFacts(NamedTuple):
    """What is known about the rebase to report on, from kfork's record of it or from an audit alone."""

    plan: Plan
    result: Ref
    comparison: SeriesComparison
    outcomes: list[PatchOutcome]
    settings: RebaseSettings
    breaks: Sequence[Break]
    stored: StoredRebase | None = None


def gather_report(folder: Path, series: Sequence[str] | None, catalog: ReleaseCatalog) -> ReviewReport:
    """Build the report on two ranges, old and new. Without them, it is on the rebase in progress or the last one."""
    # It loads the HTTP client, which the other rebase commands do not need.
    from ...core.github.access import web_url

    if series and len(series) != 2:
        raise messages.NOT_TWO_SERIES()
    with Repository(folder) as repo:
        facts = _facts_of_ranges(repo, *series) if series else _facts_of_stored_rebase(repo)
        plan, stored = facts.plan, facts.stored
        derived = DerivedFiles(repo, facts.settings, (facts.result.commit, plan.branch.commit))
        # After --merge, the first parents of the result lead into the old branch.
        is_merged = repo.history.is_ancestor(plan.branch.commit, facts.result.commit)
        below = [f"^{plan.onto.commit}", *([f"^{plan.branch.commit}"] if is_merged else [])]
        log = repo.history.log("--no-merges", "--first-parent", facts.result.commit, *below)
        new_subjects = {entry.id: entry.subject for entry in reversed(log)}
        patches = tuple(_reported_patches(repo, facts.outcomes, list(new_subjects), derived))
        from_patches = {outcome.new_commit for outcome in facts.outcomes}
        return ReviewReport(
            old_base=plan.old_base,
            branch=plan.branch,
            onto=plan.onto,
            result=facts.result,
            attention=_attention(repo, facts, derived),
            patches=patches,
            superseded=len(facts.outcomes) - len(patches),
            added=tuple(Ref(subject, commit) for commit, subject in new_subjects.items() if commit not in from_patches),
            upstream=find_upstream_changes(repo, plan, catalog),
            proof=stored.proof if stored else None,
            built=stored.built if stored and not stored.has_changed else None,
            type_checks=stored.builds if stored else False,
            modules_not_built=stored.modules_not_built if stored else (),
            phase=stored.phase if stored else None,
            later_commits=len(repo.history.first_parents(facts.result.commit, f"^{stored.tip}")) if stored else 0,
            repository_url=web_url(repo),
        )


def _facts_of_ranges(repo: Repository, old: str, new: str) -> _RebaseFacts:
    plan, settings, result = plan_between(repo, old, new)
    comparison = Auditor(repo, plan, settings, result.commit).audit()
    outcomes = [audited_outcome(patch) for patch in comparison.patches]
    breaks = find_breaks(repo, plan, plan.patches, repo.objects.commit(result.commit).tree)
    return _RebaseFacts(plan, result, comparison, outcomes, settings, breaks)


def _facts_of_stored_rebase(repo: Repository) -> _RebaseFacts:
    rebase = load_rebase(repo)
    comparison = Auditor(repo, rebase.plan, rebase.settings, rebase.result.commit).audit()
    comparison = comparison._replace(missing=_losses_of(repo, rebase, comparison.missing))
    outcomes = [replayed_outcome(patch) for patch in rebase.plan.patches]
    breaks = remaining_breaks(repo, rebase)
    return _RebaseFacts(rebase.plan, rebase.result, comparison, outcomes, rebase.settings, breaks, rebase)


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


def _attention(repo: Repository, facts: _RebaseFacts, derived: DerivedFiles) -> tuple[AttentionItem, ...]:
    """Return all that a reviewer should look at, most urgent first."""
    items = [break_item(repo, facts.result.commit, found) for found in facts.breaks]
    findings = list(audit_findings(repo, facts.plan.branch.commit, facts.result.commit, facts.comparison))
    items += finding_items(findings, facts.comparison.derived)
    patch_items = PatchItems(repo, facts.plan, derived)
    for outcome in facts.outcomes:
        items += patch_items.of(outcome)
    items += rebase_items(facts.stored, findings) if facts.stored else ()
    return tuple(sorted(items, key=lambda item: get_args(Concern).index(item.concern)))


def _reported_patches(
    repo: Repository, outcomes: list[PatchOutcome], new_series: list[str], derived: DerivedFiles
) -> Iterator[ReportedPatch]:
    """Yield the row of each old patch that is not superseded."""
    # A new commit that holds several old patches is shown as the first of them.
    old_by_new = {outcome.new_commit: outcome.patch.commit for outcome in reversed(outcomes) if outcome.new_commit}
    dependencies = direct_dependencies(repo, new_series)
    for outcome in outcomes:
        patch = outcome.patch
        if patch.reason == "superseded":
            continue
        new_commit = outcome.new_commit
        difference = PatchDifference()
        needs: tuple[str, ...] = ()
        if new_commit:
            needs = tuple(old_by_new[other] for other in dependencies.get(new_commit, ()) if other in old_by_new)
            if old_by_new[new_commit] == patch.commit:
                difference = compare_versions(repo, patch.commit, new_commit, derived)
        yield ReportedPatch(
            commit=patch.commit,
            subject=patch.subject,
            fate=outcome.fate,
            new_commit=new_commit,
            evidence=patch.evidence,
            range_diff=difference.range_diff,
            needs=needs,
            module_diff=difference.module_diff,
            derived_paths=difference.derived_paths,
            evidence_commits=_commits_in(patch.typed_evidence),
        )


def _commits_in(note: Note | None) -> tuple[str, ...]:
    """Return the commit ids among a note's fields."""
    return tuple(_COMMIT_ID.findall(str(note.fields))) if note else ()
