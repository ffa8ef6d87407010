"""`kfork init` and `kfork check`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import Refusal
from . import findings, output
from .findings import CheckFormat, CheckFormatOption
from .options import DryRun
from .output import Format, FormatOption, Styled

_STYLES = {"passed": "green", "failed": "bold red", "could-not-run": "bold red"}


def init(
    force: Annotated[bool, typer.Option("--force", help="Replace kfork.toml, keeping it as kfork.toml.orig.")] = False,
    dry_run: DryRun = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Look at the repository, and write a short kfork.toml for it."""
    from ..core.config import FILE_NAME
    from ..core.files import write_atomically
    from ..project.setup import propose_settings

    root, text = propose_settings(Path.cwd())
    path, kept = root / FILE_NAME, root / f"{FILE_NAME}.orig"
    if not dry_run and os.path.lexists(path):
        if not force or os.path.lexists(kept):
            hint = "Move that away first." if force else "See what kfork would write with --dry-run, or give --force."
            raise Refusal(f"{os.path.relpath(kept if force else path)} exists already", hint)
        path.rename(kept)
    if not dry_run:
        write_atomically(path, text.encode())
        output.progress(f"Wrote {os.path.relpath(path)}. Next, run `kfork check`.")
    if style is Format.JSON:
        output.result_json({"path": os.path.relpath(path), "written": not dry_run, "text": text})
    else:
        output.result(text.splitlines())


def check(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[CHECK]...", help="Of series, patches, constraints, generated, copies, lifecycle."),
    ] = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="CHECK", help="Leave this one out; repeatable.")] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Check the tags of only the commits above this.")
    ] = None,
    style: CheckFormatOption = CheckFormat.TEXT,
) -> None:
    """Run every check that kfork.toml configures, with one exit code."""
    from .. import project

    runs = project.check(Path.cwd(), names or (), skip=skip or (), base=base or None, progress=output.progress)
    found = [finding for run in runs for finding in run.result.findings]
    diffs = {path: diff for run in runs if run.name == "generated" for path, diff in run.result.diffs.items()}
    fields = {"checks": [{"name": run.name, "outcome": run.outcome} for run in runs], "diffs": diffs}
    try:
        if style is not CheckFormat.TEXT:
            findings.report(found, style, "", fields)
            return
        output.result(line for diff in diffs.values() for line in diff.split("\n"))
        # Errors last, where the eye lands.
        findings.write(sorted(found, key=lambda finding: finding.severity == "error"))
        for run in runs:
            outcome = Styled(run.outcome.replace("-", " "), _STYLES.get(run.outcome, "dim"))
            totals = findings.totals(run.result.findings)
            output.result([[f"  {run.name:<13}", outcome, f": {totals}" if totals else ""]])
        if any(run.outcome == "failed" for run in runs):
            raise typer.Exit(output.PERSON_MUST_ACT)
    finally:
        if any(run.outcome == "could-not-run" for run in runs):
            raise typer.Exit(output.COULD_NOT_RUN)
