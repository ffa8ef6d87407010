"""The arguments of `kfork rebase`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...core.errors import KforkError
from ...core.text import count
from .. import findings, output
from ..findings import CheckFormat, CheckFormatOption
from ..operations.finish import finish, finish_backports
from ..operations.options import Branch, Command, OldBase, Onto, Recorded, Regenerate, ShowAll, Signoff, To, WorkTree
from ..output import Format, FormatOption

if TYPE_CHECKING:
    from ...release.internal import StopAction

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
        command=command,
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
    from ..operations import rebase_json, rebase_text
    from . import repositories as rebase_repositories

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
    output.exit_if(person_must_act=report is not None)
    output.exit_if(could_not_run=any(row.problem for row in standings))


@app.command("continue")
def resume(style: FormatOption = Format.TEXT) -> None:
    """Go on after a conflict, a failed step or a kill."""
    _act_on_stop("continue", style)


@app.command()
def skip(style: FormatOption = Format.TEXT) -> None:
    """Drop the conflicting patch or the failed step, and go on."""
    _act_on_stop("skip", style)


@app.command()
def abort(style: FormatOption = Format.TEXT) -> None:
    """Give up the rebase in progress."""
    _act_on_stop("abort", style)


@app.command()
def resolutions(
    forget: Annotated[list[str] | None, typer.Option(metavar="ID", help="Delete this one; repeatable.")] = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """List the recorded resolutions."""
    from ...rebase import resolutions as recorded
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
    from ..operations import rebase_json
    from . import review as rebase_review

    here = Path.cwd()
    reports = rebase.forecast(here, tags, old_base=old_base, branch=branch)
    if style is Format.JSON:
        plans = [{"tag": report.plan.onto.name} | rebase_json.document(report, here) for report in reports]
        output.result_json({"plans": plans})
    else:
        output.result(rebase_review.forecast_lines(reports, here))
    output.exit_if(person_must_act=any(report.needs_a_person for report in reports))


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


def _act_on_stop(action: "StopAction", style: Format) -> None:
    """Run `continue`, `skip` or `abort`, which act on backports where they can mean nothing else."""
    from ...release.internal import act_on_stop

    here = Path.cwd()
    result = act_on_stop(here, action, output.progress)
    if isinstance(result, list):
        finish_backports(result, here, style)
    else:
        finish(result, here, style)
