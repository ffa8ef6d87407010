"""The arguments of `kfork rebase`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from . import output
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


def _finish(report: "Report", here: Path, style: Format, *, show_all: bool = False) -> None:
    from . import rebase_json, rebase_text

    if style is Format.JSON:
        output.result_json(rebase_json.document(report, here))
    else:
        output.result(rebase_text.lines(report, here, show_all=show_all))
    if report.needs_a_person:
        raise typer.Exit(output.PERSON_MUST_ACT)
