"""The text output of `rebase forecast`, `rebase audit` and `rebase resolutions`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...core.text import count, listing, short
from ...rebase import AuditedPatch, AuditReport, Patch, RebaseResult, RecordedResolution
from ..operations.break_text import break_lines
from ..output import Line, Styled
from ..paths import from_here

_STYLES = {
    "conflict": "bold red",
    "lost": "bold red",
    "changed": "yellow",
    "breaks": "yellow",
    "clean": "green",
    "kept": "green",
}
# The longest word that a cell of the forecast can hold.
_MIN_COLUMN_WIDTH = len("regenerated")
_COLUMN_GAP = 2


def forecast_lines(results: Sequence[RebaseResult], here: Path) -> Iterator[Line]:
    """Yield a table with a row for each patch and a column for each tag, and then a summary for each tag."""
    tags = [result.plan.onto.name for result in results]
    widths = [max(len(tag), _MIN_COLUMN_WIDTH) + _COLUMN_GAP for tag in tags]
    yield [Styled(tag.ljust(width), "bold") for tag, width in zip(tags, widths, strict=True)]

    columns = [{patch.commit: patch for patch in result.patches} for result in results]
    for commit in dict.fromkeys(commit for column in columns for commit in column):
        patches = [column[commit] for column in columns if commit in column]
        if all(patch.reason == "superseded" for patch in patches):
            continue
        cells = [_forecast_cell(column.get(commit), width) for column, width in zip(columns, widths, strict=True)]
        yield [*cells, f"{short(commit)} {patches[0].subject}"]
        conflicts = {from_here(path, results[0].root, here) for patch in patches for path in patch.conflicts}
        if conflicts:
            yield " " * sum(widths) + f"conflict in {listing(sorted(conflicts))}"

    for result in results:
        conflicting = [patch for patch in result.patches if patch.outcome == "conflict"]
        yield f"{result.plan.onto.name}: {count(len(conflicting), 'conflict')}, from {result.plan.old_base.name}."
        yield from break_lines(result, here)


def _forecast_cell(patch: Patch | None, width: int) -> Styled:
    """Return a patch's fate on one tag. `patch` is None if that tag's plan does not have it."""
    if patch is None:
        fate = "-"
    elif patch.action == "drop":
        fate = patch.reason
    elif patch.breaks and patch.outcome != "conflict":
        fate = "breaks"
    else:
        fate = patch.outcome or ""
    return Styled(fate.ljust(width), _STYLES.get(fate, "dim"))


def audit_lines(report: AuditReport) -> Iterator[Line]:
    """Yield a line for each old patch, with its fate and the new commit that holds it."""
    for patch, fate, new_commit in _without_superseded(report):
        word = fate.upper() if fate == "lost" else fate
        yield [
            Styled(f"  {word:10}", _STYLES.get(fate, "dim")),
            f"{short(patch.commit)} {patch.subject}",
            Styled(f" -> {short(new_commit)}" if new_commit else "", "dim"),
        ]


def audit_scope(report: AuditReport) -> str:
    """Return the start of the audit's summary, such as "Patches (3 kept, 1 lost)"."""
    counts = Counter(audited.fate for audited in _without_superseded(report))
    totals = ", ".join(f"{number} {fate}" for fate, number in counts.items())
    return f"Patches ({totals})"


def _without_superseded(report: AuditReport) -> list[AuditedPatch]:
    return [audited for audited in report.patches if audited.patch.reason != "superseded"]


def resolution_lines(records: Sequence[RecordedResolution]) -> Iterator[Line]:
    """Yield two lines for each recorded resolution, and then their number."""
    for record in records:
        action = "skipped it at" if record.content.skipped else "resolved"
        yield [Styled(record.id, "bold"), f" {record.subject}"]
        yield f"  {record.by} {action} {listing([*record.content.conflicts, *record.content.others])}"
    yield f"{count(len(records), 'recorded resolution')}."
