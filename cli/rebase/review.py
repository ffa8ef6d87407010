"""Writing forecasts, audits and recorded resolutions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.text import count, listing, short
from ...rebase import Patch, Report
from ...rebase import RecordedResolution as Record
from ...rebase.auditing.findings import AuditReport
from .. import findings, output
from ..findings import CheckFormat
from ..output import Format, Line, Styled
from ..paths import from_here

_STYLES = {"conflict": "bold red", "lost": "bold red", "changed": "yellow", "clean": "green", "kept": "green"}


def _fate(patch: Patch) -> str:
    return patch.reason if patch.action == "drop" else patch.outcome or ""


def forecast_lines(reports: Sequence[Report], here: Path) -> Iterator[Line]:
    """A row for each patch, and a column for each tag."""
    columns = [{patch.commit: patch for patch in report.patches} for report in reports]
    widths = [max(len(report.plan.onto.name), len("regenerated")) + 2 for report in reports]
    yield [Styled(report.plan.onto.name.ljust(width), "bold") for report, width in zip(reports, widths, strict=True)]
    for commit in dict.fromkeys(commit for column in columns for commit in column):
        row = [column.get(commit) for column in columns]
        patches = [patch for patch in row if patch]
        if all(patch.reason == "superseded" for patch in patches):
            continue
        fates = [_fate(patch) if patch else "-" for patch in row]
        cells = [Styled(fate.ljust(width), _STYLES.get(fate, "dim")) for fate, width in zip(fates, widths, strict=True)]
        yield [*cells, f"{short(commit)} {patches[0].subject}"]
        if paths := sorted({from_here(path, reports[0].root, here) for patch in patches for path in patch.conflicts}):
            yield " " * sum(widths) + f"conflict in {listing(paths)}"
    for report in reports:
        conflicts = sum(patch.outcome == "conflict" for patch in report.patches)
        yield f"{report.plan.onto.name}: {count(conflicts, 'conflict')}, from {report.plan.old_base.name}."


def audit(report: AuditReport, here: Path, style: CheckFormat) -> None:
    shown = [row for row in report.patches if row.patch.reason != "superseded"]
    if style is CheckFormat.TEXT:
        output.result(
            [
                Styled(f"  {'LOST' if row.fate == 'lost' else row.fate:10}", _STYLES.get(row.fate, "dim")),
                f"{short(row.patch.commit)} {row.patch.subject}",
                Styled(f" -> {short(row.new_commit)}" if row.new_commit else "", "dim"),
            ]
            for row in shown
        )
    rows = [
        {"commit": p.commit, "subject": p.subject, "fate": fate, "reason": p.reason, "new_commit": new_commit}
        for p, fate, new_commit in report.patches
    ]
    scope = ", ".join(f"{count} {fate}" for fate, count in Counter(row.fate for row in shown).items())
    placed = [replace(found, path=from_here(found.path, report.root, here)) for found in report.findings]
    findings.report(placed, style, f"Patches ({scope})", {"patches": rows})


def resolutions(records: Sequence[Record], style: Format) -> None:
    if style is Format.JSON:
        rows = [
            {"id": r.id, "subject": r.commit.subject, "by": r.by, "skipped": r.content.skipped}
            | {"conflicts": list(r.content.conflicts), "others": r.content.others}
            for r in records
        ]
        output.result_json({"resolutions": rows})
        return
    for record in records:
        did = "skipped it at" if record.content.skipped else "resolved"
        files = listing([*record.content.conflicts, *record.content.others])
        output.result([[Styled(record.id, "bold"), f" {record.commit.subject}"], f"  {record.by} {did} {files}"])
    output.result([f"{count(len(records), 'recorded resolution')}."])
