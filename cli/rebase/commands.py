"""The arguments of `kfork rebase`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import KforkError
from ...core.text import count
from .. import findings, output
from ..findings import CheckFormat, CheckFormatOption
from ..output import Format, FormatOption
from ..values import one_command
from .options import Branch, Command, OldBase, Onto, Recorded, Regenerate, ShowAll, Signoff, To, WorkTree

if TYPE_CHECKING:
    from ...rebase import Report
    from ...release.backports.commands import Step

app = typer.Typer(help="Move the patch series onto a new upstream tag.", no_args_is_help=True)


class ReportFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"
    JSON = "json"


@app.command()
def plan(
    onto: Onto,
    old_base: OldBase = None,
    branch: Branch = "HEAD",
    recorded: Recorded = True,
    show_all: ShowAll = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Show what would happen to each patch. Changes nothing."""
    from ... import rebase

    here = Path.cwd()
    finish(
        rebase.plan(here, onto=onto, old_base=old_base, branch=branch, recorded=recorded),
        here,
        style,
        show_all=show_all,
    )


@app.command()
def apply(
    onto: Onto,
    to: To,
    old_base: OldBase = None,
    branch: Branch = "HEAD",
    regenerate: Regenerate = True,
    recorded: Recorded = True,
    command: Command = None,
    signoff: Signoff = None,
    sign: Annotated[
        bool | None, typer.Option("--gpg-sign/--no-gpg-sign", help="Sign the commits. Default: commit.gpgSign.")
    ] = None,
    worktree: WorkTree = None,
    show_all: ShowAll = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Replay the series onto a new branch. The old branch never moves."""
    from ... import rebase

    here = Path.cwd()
    report = rebase.apply(
        here,
        onto=onto,
        to=to,
        old_base=old_base,
        branch=branch,
        regenerate=regenerate,
        signoff=signoff,
        sign=sign,
        worktree=worktree,
        progress=output.progress,
        recorded=recorded,
        command=one_command(command),
    )
    finish(report, here, style, show_all=show_all)


@app.command()
def status(
    target: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION", help="The Kubernetes that several repositories move to. Default: their newest."
        ),
    ] = None,
    show_all: ShowAll = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Show the rebase in progress, and the repositories of kfork.toml. Exits 1 while there is a rebase."""
    from ... import rebase
    from ...project.repositories import repositories
    from . import json as rebase_json
    from . import repositories as rebase_repositories
    from . import text as rebase_text

    here = Path.cwd()
    report = rebase.status(here)
    try:
        standings = repositories(here, target=target)
    except KforkError as error:
        # A kfork.toml that is itself in conflict must not hide the rebase.
        if report is None:
            raise
        output.error(error)
        standings = []
    if style is Format.JSON:
        document = rebase_json.document(report, here) if report else {"status": "none", "patches": ()}
        output.result_json(document | ({"repositories": rebase_repositories.rows(standings)} if standings else {}))
    else:
        output.result(rebase_text.lines(report, here, show_all=show_all) if report else ["No rebase is in progress."])
        output.result(rebase_repositories.lines(standings))
    if report:
        raise typer.Exit(output.PERSON_MUST_ACT)
    if any(row.problem for row in standings):
        raise typer.Exit(output.COULD_NOT_RUN)


@app.command("continue")
def resume(style: FormatOption = Format.TEXT) -> None:
    """Go on after a conflict, a failed step or a kill."""
    from ... import rebase

    here = Path.cwd()
    if not _is_a_backports(here, "continue", style):
        finish(rebase.resume(here, progress=output.progress), here, style)


@app.command()
def skip(style: FormatOption = Format.TEXT) -> None:
    """Drop the conflicting patch or the failed step, and go on."""
    from ... import rebase

    here = Path.cwd()
    if not _is_a_backports(here, "skip", style):
        finish(rebase.skip(here, progress=output.progress), here, style)


@app.command()
def abort(style: FormatOption = Format.TEXT) -> None:
    """Give up the rebase in progress."""
    from ... import rebase

    here = Path.cwd()
    if not _is_a_backports(here, "abort", style):
        finish(rebase.abort(here), here, style)


@app.command()
def resolutions(
    forget: Annotated[list[str] | None, typer.Option(metavar="ID", help="Delete this one; repeatable.")] = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """List the recorded resolutions."""
    from ...rebase.commands import resolutions as recorded
    from . import review as rebase_review

    rebase_review.resolutions(recorded(Path.cwd(), forget=forget or ()), style)


@app.command()
def report(
    series: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OLD_BASE..OLD_TIP NEW_BASE..NEW_TIP]", help="Default: the last rebase made here."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write rebase-report.md and .html there.")] = None,
    style: Annotated[ReportFormat, typer.Option("--format", help="Text is Markdown.")] = ReportFormat.TEXT,
) -> None:
    """Describe a rebase for its reviewers, as Markdown or as a page."""
    from .report import write_report

    if series and len(series) != 2:
        raise KforkError("a report compares two series", "Give OLD_BASE..OLD_TIP and NEW_BASE..NEW_TIP, or neither.")
    write_report(Path.cwd(), (series[0], series[1]) if series else None, style, out)


@app.command()
def forecast(
    tags: Annotated[list[str], typer.Argument(metavar="TAG...", help="Upstream tags or commits.")],
    old_base: OldBase = None,
    branch: Branch = "HEAD",
    style: FormatOption = Format.TEXT,
) -> None:
    """Show each patch against several upstream tags. Changes nothing."""
    from ... import rebase
    from . import json as rebase_json
    from . import review as rebase_review

    here = Path.cwd()
    reports = rebase.forecast(here, tags, old_base=old_base, branch=branch)
    if style is Format.JSON:
        plans = [{"tag": report.plan.onto.name} | rebase_json.document(report, here) for report in reports]
        output.result_json({"plans": plans})
    else:
        output.result(rebase_review.forecast_lines(reports, here))
    if any(report.needs_a_person for report in reports):
        raise typer.Exit(output.PERSON_MUST_ACT)


@app.command()
def audit(
    old: Annotated[str, typer.Argument(metavar="OLD_BASE..OLD_TIP")],
    new: Annotated[str, typer.Argument(metavar="NEW_BASE..NEW_TIP")],
    style: CheckFormatOption = CheckFormat.TEXT,
) -> None:
    """Check that nothing of an old series is lost in a new one, whoever made it."""
    from ... import rebase
    from . import review as rebase_review

    rebase_review.audit(rebase.audit(Path.cwd(), old, new), Path.cwd(), style)


@app.command()
def lint(
    revisions: Annotated[str, typer.Argument(metavar="RANGE", help="BASE..TIP, such as origin/main..HEAD.")],
    upstream: Annotated[
        list[str] | None, typer.Option(metavar="REF", help="Leave out the commits that this contains; repeatable.")
    ] = None,
    style: CheckFormatOption = CheckFormat.TEXT,
) -> None:
    """Check that each commit's subject has a tag. An empty range fails."""
    from ... import rebase

    linted = rebase.lint(Path.cwd(), revisions, upstream=upstream or ())
    findings.report(linted.findings, style, count(linted.commits, "commit"), {"commits": linted.commits})


def _is_a_backports(here: Path, step: "Step", style: Format) -> bool:
    """Habit types the rebase's commands at a backport's stop too. If that is all they can mean, this does it."""
    from ...release.backports.commands import is_meant, resume_backports
    from ..backport import render as release_reports

    if meant := is_meant(here):
        release_reports.backports(resume_backports(here, step, progress=output.progress), here, style)
    return meant


def finish(report: "Report", here: Path, style: Format, *, show_all: bool = False) -> None:
    from . import json as rebase_json
    from . import text as rebase_text

    if style is Format.JSON:
        output.result_json(rebase_json.document(report, here))
    else:
        output.result(rebase_text.lines(report, here, show_all=show_all))
    if report.needs_a_person:
        raise typer.Exit(output.PERSON_MUST_ACT)
