"""The arguments of `kfork rebase`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import findings, output
from .findings import CheckFormat, CheckFormatOption
from .output import Format, FormatOption

if TYPE_CHECKING:
    from ..rebase import Report

app = typer.Typer(help="Move the patch series onto a new upstream tag.", no_args_is_help=True)

Onto = Annotated[str, typer.Option("--onto", metavar="NEW", help="The upstream tag or commit to move onto.")]
OldBase = Annotated[
    str | None,
    typer.Option("--from", metavar="OLD", help="The upstream commit that the fork rests on. Default: inferred."),
]
Branch = Annotated[str, typer.Option("--branch", metavar="REF", help="The fork's branch.")]
ShowAll = Annotated[bool, typer.Option("--all", help="List superseded copies even when there are many.")]


@app.command()
def plan(
    onto: Onto,
    old_base: OldBase = None,
    branch: Branch = "HEAD",
    show_all: ShowAll = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Show what would happen to each patch. Changes nothing."""
    from .. import rebase

    here = Path.cwd()
    _finish(rebase.plan(here, onto=onto, old_base=old_base, branch=branch), here, style, show_all=show_all)


@app.command()
def apply(
    onto: Onto,
    to: Annotated[str, typer.Option("--to", metavar="NEW_BRANCH", help="The branch to make.")],
    old_base: OldBase = None,
    branch: Branch = "HEAD",
    regenerate: Annotated[bool, typer.Option(help="Run the regeneration steps of kfork.toml.")] = True,
    signoff: Annotated[
        bool | None,
        typer.Option("--signoff/--no-signoff", help="Add Signed-off-by. Default: kfork.toml, then format.signOff."),
    ] = None,
    sign: Annotated[
        bool | None, typer.Option("--gpg-sign/--no-gpg-sign", help="Sign the commits. Default: commit.gpgSign.")
    ] = None,
    worktree: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to check out, if need be. Default: beside the repository.")
    ] = None,
    show_all: ShowAll = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Replay the series onto a new branch. The old branch never moves."""
    from .. import rebase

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
    )
    _finish(report, here, style, show_all=show_all)


@app.command()
def status(show_all: ShowAll = False, style: FormatOption = Format.TEXT) -> None:
    """Show the rebase in progress. Exits 1 while there is one."""
    from .. import rebase

    here = Path.cwd()
    if report := rebase.status(here):
        _finish(report, here, style, show_all=show_all)
    elif style is Format.JSON:
        output.result_json({"status": "none", "patches": []})
    else:
        output.result(["No rebase is in progress."])


@app.command("continue")
def resume(style: FormatOption = Format.TEXT) -> None:
    """Go on after a conflict, a failed step or a kill."""
    from .. import rebase

    here = Path.cwd()
    _finish(rebase.resume(here, progress=output.progress), here, style)


@app.command()
def skip(style: FormatOption = Format.TEXT) -> None:
    """Drop the conflicting patch or the failed step, and go on."""
    from .. import rebase

    here = Path.cwd()
    _finish(rebase.skip(here, progress=output.progress), here, style)


@app.command()
def abort(style: FormatOption = Format.TEXT) -> None:
    """Give up the rebase in progress."""
    from .. import rebase

    here = Path.cwd()
    _finish(rebase.abort(here), here, style)


@app.command()
def forecast(
    tags: Annotated[list[str], typer.Argument(metavar="TAG...", help="Upstream tags or commits.")],
    old_base: OldBase = None,
    branch: Branch = "HEAD",
    style: FormatOption = Format.TEXT,
) -> None:
    """Show each patch against several upstream tags. Changes nothing."""
    from .. import rebase
    from . import rebase_json, rebase_review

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
    from .. import rebase
    from . import rebase_review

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
    from .. import rebase

    linted = rebase.lint(Path.cwd(), revisions, upstream=upstream or ())
    findings.report(linted.findings, style, output.count(linted.commits, "commit"), {"commits": linted.commits})


def _finish(report: "Report", here: Path, style: Format, *, show_all: bool = False) -> None:
    from . import rebase_json, rebase_text

    if style is Format.JSON:
        output.result_json(rebase_json.document(report, here))
    else:
        output.result(rebase_text.lines(report, here, show_all=show_all))
    if report.needs_a_person:
        raise typer.Exit(output.PERSON_MUST_ACT)
