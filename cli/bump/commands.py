"""The arguments of `kfork bump`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import output
from ..operations.finish import finish_bump
from ..operations.options import Reason, Signoff, WorktreeOption
from ..options import DryRun
from ..output import Format, FormatOption
from . import messages

app = typer.Typer()
ShowAll = Annotated[bool, typer.Option("--all", help="List every error and finding.")]


@app.callback(invoke_without_command=True)
def bump(
    context: typer.Context,
    kubernetes: Annotated[
        str | None, typer.Option(metavar="VERSION", help="The release to move to. For 1.32, its newest patch release.")
    ] = None,
    to: Annotated[
        str | None, typer.Option("--to", metavar="NEW_BRANCH", help="The branch to make. A dry run needs none.")
    ] = None,
    fork: Annotated[
        str | None, typer.Option(metavar="MODULE@VERSION", help="Take all of Kubernetes' modules from this fork.")
    ] = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar="MODULE@VERSION", help="Move this module too; repeatable.")
    ] = None,
    branch: Annotated[
        str | None, typer.Option(metavar="REF", help="Start here, and take only this repository. Default: HEAD.")
    ] = None,
    regenerate: Annotated[bool, typer.Option(help="Sync copies, fix build constraints and run the generators.")] = True,
    build: Annotated[bool, typer.Option(help="Have Go type-check the result, tests included.")] = True,
    dry_run: DryRun = False,
    signoff: Signoff = None,
    worktree: WorktreeOption = None,
    show_all: ShowAll = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Take a repository that depends on Kubernetes to a new release, on a new branch."""
    if context.invoked_subcommand:
        if any((kubernetes, to, fork, require, branch, dry_run, style is Format.JSON)):
            raise messages.ARGUMENTS_BEFORE_COMMAND(command=context.invoked_subcommand)
        return
    if not (kubernetes and (to or dry_run)):
        raise messages.ARGUMENTS_MISSING()
    from ... import bump

    here = Path.cwd()
    result = bump.apply(
        here,
        kubernetes=kubernetes,
        to=to,
        fork=fork,
        require=require or (),
        branch=branch,
        regenerate=regenerate,
        build=build,
        dry_run=dry_run,
        signoff=signoff,
        worktree=worktree,
        progress=output.progress,
    )
    finish_bump(result, here, style, show_all=show_all)


@app.command()
def status(show_all: ShowAll = False, style: FormatOption = Format.TEXT) -> None:
    """Show the bump in progress, or where each repository of kfork.toml stands. Exits 1 while a person must act."""
    from ... import bump

    if result := bump.status(Path.cwd()):
        finish_bump(result, Path.cwd(), style, show_all=show_all)
    elif style is Format.JSON:
        output.result_json({"status": "none"})
    else:
        output.result(["No bump is in progress."])


@app.command("continue")
def resume(style: FormatOption = Format.TEXT) -> None:
    """Go on after a failed step or build, or a kill."""
    from ... import bump

    here = Path.cwd()
    finish_bump(bump.resume(here, progress=output.progress), here, style)


@app.command()
def skip(reason: Reason = None, style: FormatOption = Format.TEXT) -> None:
    """Leave out the failed step, or accept the failed build, and go on."""
    from ... import bump

    here = Path.cwd()
    finish_bump(bump.skip(here, reason=reason, progress=output.progress), here, style)


@app.command()
def abort(style: FormatOption = Format.TEXT) -> None:
    """Give up the bump in progress."""
    from ... import bump

    here = Path.cwd()
    finish_bump(bump.abort(here), here, style)


@app.command()
def report(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write bump-report.md and bump-report.html there.")
    ] = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Say what the last bump did and what is left for a person, as Markdown."""
    from ... import bump
    from ..operations import bump_json

    result = bump.report(Path.cwd(), out)
    for path in result.reports:
        output.progress(f"Wrote {path}")
    if style is Format.JSON:
        output.result_json(bump_json.document(result, Path.cwd()))
    elif out is None:
        output.result_document(bump.report_as_markdown(result))
