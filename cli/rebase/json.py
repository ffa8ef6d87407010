"""A rebase report as JSON. Scripts depend on these fields: add to them, never rename them."""

from pathlib import Path

from ...rebase import Patch, Report
from ..paths import from_here


def patch_row(patch: Patch, root: Path | None, here: Path) -> dict[str, object]:
    return {
        "commit": patch.commit,
        "subject": patch.subject,
        "action": patch.action,
        "reason": patch.reason,
        "outcome": patch.outcome,
        "conflicts": [from_here(path, root, here) for path in patch.conflicts],
        "follows": patch.follows,
        "evidence": patch.evidence,
        "into": patch.into,
        "notes": patch.notes,
        "new_commit": patch.new_commit,
        "automatic": [
            {"path": from_here(done.path, root, here), "rule": done.rule, "detail": done.detail}
            for done in patch.automatic
        ],
    }


def document(report: Report, here: Path) -> dict[str, object]:
    plan = report.plan
    rows = {
        patch.commit: patch_row(patch, report.root, here) | {"replayed": index < report.replayed}
        for index, patch in enumerate(report.patches)
    }
    merge_changes = rows.pop(plan.merge_changes) if plan.merge_changes else None
    return {
        "status": report.status,
        "from": plan.old_base.commit,
        "onto": plan.onto.commit,
        "branch": plan.branch.commit,
        "inferred": plan.inferred and f"{plan.old_base.name}: {plan.inferred}",
        "patches": list(rows.values()),
        "merge_changes": merge_changes,
        "to": report.to,
        "tip": report.tip,
        "worktree": report.worktree and str(report.worktree),
        "stopped_at": report.stopped_at and report.stopped_at.commit,
        "upstream_commits": [
            {"path": from_here(culprit.path, report.root, here), "commit": culprit.commit, "subject": culprit.subject}
            for culprit in report.culprits
        ],
        "steps": [
            *({"name": step.name, "outcome": step.outcome, "commit": step.commit} for step in report.steps),
            *({"name": name, "outcome": "pending", "commit": None} for name in report.pending_steps),
        ],
        "failure": report.failure,
        "put_off": [from_here(path, report.root, here) for path in report.put_off],
        "broken_by": report.broken_by,
        "notes": report.notes,
    }
