"""The commands of `kfork patches`, and their arguments."""

from pathlib import Path
from typing import Annotated

import typer

from ...core.text import count
from .. import findings, output
from ..findings import AllOption, CheckFormat, CheckFormatOption, Report, Reporter, ReportOption
from ..operations.finish import finish
from ..operations.options import Branch, Build, Command, Onto, Recorded, Regenerate, WorktreeOption
from ..options import DryRun
from ..output import Format, FormatOption

app = typer.Typer(help="Keep the series as a folder of patch files.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of patch files.")]
OldBase = Annotated[
    str | None,
    typer.Option("--from", metavar="BASE", help="The commit that the patches were made on. Default: the manifest's."),
]


@app.command()
def export(
    folder: Folder,
    old_base: Annotated[
        str, typer.Option("--from", metavar="BASE", help="The upstream commit that the fork rests on.")
    ],
    branch: Branch = "HEAD",
    force: Annotated[bool, typer.Option("--force", help="Overwrite patch files that were edited by hand.")] = False,
    dry_run: DryRun = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Write the series as patch files, with a manifest. Unchanged patches stay as they are."""
    from ... import rebase
    from . import json, text

    result = rebase.export_patches(Path.cwd(), folder, old_base=old_base, branch=branch, force=force, dry_run=dry_run)
    if style is Format.JSON:
        output.result_json(json.export_document(result, dry_run=dry_run))
    else:
        output.result(text.export_lines(result, folder, dry_run=dry_run))


@app.command()
def apply(
    folder: Folder,
    onto: Onto,
    to: Annotated[
        str | None, typer.Option("--to", metavar="NEW_BRANCH", help="The branch to make. A dry run needs none.")
    ] = None,
    old_base: OldBase = None,
    dry_run: DryRun = False,
    regenerate: Regenerate = True,
    recorded: Recorded = True,
    build: Build = None,
    command: Command = None,
    worktree: WorktreeOption = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Make a new branch from the patch files. On a base other than their own, this is a rebase."""
    from ... import rebase
    from . import json

    here = Path.cwd()
    result = rebase.apply_patches(
        here,
        folder,
        onto=onto,
        to=to,
        old_base=old_base,
        dry_run=dry_run,
        regenerate=regenerate,
        worktree=worktree,
        recorded=recorded,
        command=command,
        build=build,
        progress=output.progress,
    )
    if style is Format.JSON:
        output.result_json(json.apply_document(result, here))
        output.exit_if(person_must_act=result.needs_a_person)
    else:
        finish(result, here, style)


@app.command()
def check(
    folder: Folder,
    old_base: OldBase = None,
    branch: Annotated[
        str | None, typer.Option(metavar="REF", help="Also check that the patches give this branch's tree.")
    ] = None,
    style: CheckFormatOption = CheckFormat.TEXT,
    reports: ReportOption = None,
    show_all: AllOption = False,
) -> None:
    """Check that the patches apply on their base, and are as they were exported."""
    from ... import rebase

    reporter = Reporter("patches check", style, reports, show_all)
    checked = rebase.check_patches(Path.cwd(), folder, old_base=old_base, branch=branch)
    reporter.write(Report(checked.findings, count(checked.files, "patch file"), {"files": checked.files}))
    findings.exit_on_errors(checked.findings)


@app.command()
def log(
    patch: Annotated[
        str, typer.Argument(metavar="PATCH", help="The patch's file, number or id, or words of its subject.")
    ],
    folder: Annotated[
        Path | None,
        typer.Option("--dir", metavar="DIR", help="The folder of patch files. Default: kfork.toml's, or any nearby."),
    ] = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Show what happened to one patch at each release."""
    from ... import rebase
    from . import json, text

    result = rebase.patch_log(Path.cwd(), patch, patches=folder)
    if style is Format.JSON:
        output.result_json(json.log_document(result))
    else:
        output.result(text.log_lines(result))
