"""The JSON documents of `rebase forecast`, `rebase audit` and `rebase resolutions`."""

from collections.abc import Sequence
from pathlib import Path

from ...rebase import AuditReport, RebaseResult, RecordedResolution
from ..operations.rebase_json import document


def forecast_document(results: Sequence[RebaseResult], here: Path) -> dict[str, object]:
    """Return the document of each tag's plan, with the tag added."""
    return {"plans": [{"tag": result.plan.onto.name} | document(result, here) for result in results]}


def audit_fields(report: AuditReport) -> dict[str, object]:
    """Return the fields that the audit's document has beside its findings."""
    rows = [
        {
            "commit": patch.commit,
            "subject": patch.subject,
            "fate": fate,
            "reason": patch.reason,
            "new_commit": new_commit,
        }
        for patch, fate, new_commit in report.patches
    ]
    return {"patches": rows}


def resolutions_document(records: Sequence[RecordedResolution]) -> dict[str, object]:
    """Return the document that lists the recorded resolutions."""
    rows = [
        {
            "id": record.id,
            "subject": record.subject,
            "by": record.by,
            "skipped": record.content.skipped,
            "conflicts": list(record.content.conflicts),
            "others": record.content.others,
        }
        for record in records
    ]
    return {"resolutions": rows}
