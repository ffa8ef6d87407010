"""The arguments of `kfork patches`."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..core.text import count
from . import findings, output
from .findings import CheckFormat, CheckFormatOption
from .operations.finish import finish
from .operations.options import Branch, Command, Onto, Recorded, Regenerate, To, WorkTree
from .options import DryRun
from .output import Format, FormatOption, Styled

app = typer.Typer(help="Keep the series as a folder of patch files.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of patch files.")]
OldBase = Annotated[
    str | None,
    typer.Option("--from", metavar="BASE", help="The commit that they were made on. Default: the manifest's."),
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
    import msgspec

    from ..rebase.patchfiles.commands import export_patches

    done = export_patches(Path.cwd(), folder, old_base=old_base, branch=branch, force=force, dry_run=dry_run)
    if style is Format.JSON:
        rows = [
            {"path": os.path.relpath(done.folder / file), "change": change, "id": p.id, "subject": p.subject}
            | {"history": msgspec.to_builtins(p.history)}
            for file, change, p in done.files
        ]
        output.result_json({"from": done.manifest.base.commit, "dry_run": dry_run, "files": rows, "notes": done.notes})
        return
    for file, change, patch in (row for row in done.files if row.change != "unchanged"):
        last = patch.history[-1]
        why = f" ({': '.join(filter(None, (last.event, last.detail)))})" if change == "removed" else ""
        output.result([[f"  {change:<9}{file}", Styled(why, "bold red" if last.event == "lost" else "dim")]])
    totals = ", ".join(f"{number} {change}" for change, number in Counter(row.change for row in done.files).items())
    output.result([*([Styled("note: ", "yellow"), note] for note in done.notes)])
    output.result([f"{folder}, on {done.manifest.base.name}: {totals}." + " Nothing was written." * dry_run])


@app.command()
def apply(
    folder: Folder,
    onto: Onto,
    to: To,
    old_base: OldBase = None,
    dry_run: DryRun = False,
    regenerate: Regenerate = True,
    recorded: Recorded = True,
    command: Command = None,
    worktree: WorkTree = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Make a new branch of the patches. On another base than their own, this is a rebase."""
    from ..rebase.patchfiles.commands import apply_patches

    here = Path.cwd()
    report = apply_patches(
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
        progress=output.progress,
    )
    finish(report, here, style)


@app.command()
def check(
    folder: Folder,
    old_base: OldBase = None,
    branch: Annotated[str | None, typer.Option(metavar="REF", help="Also check that they give this tree.")] = None,
    style: CheckFormatOption = CheckFormat.TEXT,
) -> None:
    """Check that the patches apply on their base, and are as they were exported."""
    from ..rebase.patchfiles.commands import check_patches

    checked = check_patches(Path.cwd(), folder, old_base=old_base, branch=branch)
    findings.report(checked.findings, style, count(checked.files, "patch file"), {"files": checked.files})


@app.command()
def log(
    patch: Annotated[str, typer.Argument(metavar="PATCH", help="Its file, number or id, or words of its subject.")],
    folder: Annotated[Path | None, typer.Option("--dir", metavar="DIR", help="The folder. Default: found.")] = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Follow one patch through the releases."""
    from ..rebase.patchfiles.commands import patch_log

    place, found = patch_log(Path.cwd(), patch, patches=folder)
    path = found.file and os.path.relpath(place / found.file)
    if style is Format.JSON:
        history = [{"release": e.release, "event": e.event, "detail": e.detail} for e in found.history]
        output.result_json({"id": found.id, "subject": found.subject, "path": path, "history": history})
        return
    width = max((len(event.release) for event in found.history), default=0)
    output.result([[Styled(f"{found.id} {found.subject}", "bold")], path or "It is no longer in the series."])
    output.result(f"  {e.release:<{width}}  {e.event:<9}{e.detail or ''}".rstrip() for e in found.history)
