"""The commands of `kfork rebase` for reviewing a series and its recorded resolutions."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...core.text import count
from .. import findings, output
from ..findings import AllOption, CheckFormat, CheckFormatOption, Report, Reporter, ReportOption
from ..operations.options import Branch, OldBase
from ..output import Format, FormatOption
from ..paths import from_here


def resolutions(
    forget: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Delete the resolution with this id; repeatable.")
    ] = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """List the recorded resolutions, or delete some."""
    from ... import rebase
    from . import review_json, review_text

    records = rebase.resolutions(Path.cwd(), forget=forget or ())
    if style is Format.JSON:
        output.result_json(review_json.resolutions_document(records))
    else:
        output.result(review_text.resolution_lines(records))


def forecast(
    tags: Annotated[list[str], typer.Argument(metavar="TAG...", help="The upstream tags or commits to plan for.")],
    old_base: OldBase = None,
    branch: Branch = "HEAD",
    style: FormatOption = Format.TEXT,
) -> None:
    """Show what would happen to each patch on several upstream tags. Changes nothing."""
    from ... import rebase
    from . import review_json, review_text

    here = Path.cwd()
    plans = rebase.forecast(here, tags, old_base=old_base, branch=branch)
    if style is Format.JSON:
        output.result_json(review_json.forecast_document(plans, here))
    else:
        output.result(review_text.forecast_lines(plans, here))
    output.exit_if(person_must_act=any(plan.needs_a_person for plan in plans))


def audit(
    old: Annotated[str, typer.Argument(metavar="OLD_BASE..OLD_TIP", help="The series before the rebase.")],
    new: Annotated[str, typer.Argument(metavar="NEW_BASE..NEW_TIP", help="The series after the rebase.")],
    style: CheckFormatOption = CheckFormat.TEXT,
    reports: ReportOption = None,
    show_all: AllOption = False,
) -> None:
    """Check that nothing of an old series is lost in a new one, whoever made it."""
    from ... import rebase
    from . import review_json, review_text

    reporter = Reporter("rebase audit", style, reports, show_all)
    here = Path.cwd()
    report = rebase.audit(here, old, new)
    preface = list(review_text.audit_lines(report))
    found = [replace(finding, path=from_here(finding.path, report.root, here)) for finding in report.findings]
    reporter.write(Report(found, review_text.audit_scope(report), review_json.audit_fields(report), preface))
    findings.exit_on_errors(found)


def lint(
    revisions: Annotated[
        str, typer.Argument(metavar="RANGE", help="The commits to check, as BASE..TIP, such as origin/main..HEAD.")
    ],
    upstream: Annotated[
        list[str] | None, typer.Option(metavar="REF", help="Skip the commits that this ref contains; repeatable.")
    ] = None,
    style: CheckFormatOption = CheckFormat.TEXT,
    reports: ReportOption = None,
    show_all: AllOption = False,
) -> None:
    """Check that each commit's subject has a tag. An empty range fails."""
    from ... import rebase

    reporter = Reporter("rebase lint", style, reports, show_all)
    result = rebase.lint(Path.cwd(), revisions, upstream=upstream or ())
    reporter.write(Report(result.findings, count(result.commits, "commit"), {"commits": result.commits}))
    findings.exit_on_errors(result.findings)
