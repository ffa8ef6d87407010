"""The arguments and the exit codes of `kfork init` and `kfork check`."""

from pathlib import Path
from typing import Annotated

import typer

from .. import output
from ..findings import AllOption, CheckFormat, CheckFormatOption, NewSinceOption, Reporter, ReportOption
from ..options import DryRun
from ..output import Format, FormatOption
from .check_report import check_report
from .init_report import write_init_report


def init(
    force: Annotated[bool, typer.Option("--force", help="Replace kfork.toml, keeping it as kfork.toml.orig.")] = False,
    dry_run: DryRun = False,
    style: FormatOption = Format.TEXT,
) -> None:
    """Look at the repository, and write a short kfork.toml for it."""
    from ... import project

    write_init_report(project.init(Path.cwd(), force=force, dry_run=dry_run), style)


def check(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CHECK]...",
            help="Checks to run: series, patches, constraints, generated, copies, lifecycle. Default: all enabled.",
        ),
    ] = None,
    skip: Annotated[list[str] | None, typer.Option(metavar="CHECK", help="Check to leave out; repeatable.")] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Check the subject tags of only the commits above this ref.")
    ] = None,
    new_since: NewSinceOption = None,
    style: CheckFormatOption = CheckFormat.TEXT,
    reports: ReportOption = None,
    show_all: AllOption = False,
) -> None:
    """Run every check that kfork.toml configures, with one exit code."""
    from ... import project

    reporter = Reporter("check", style, reports, show_all)
    runs = project.check(
        Path.cwd(),
        names or (),
        skip=skip or (),
        base=base or None,
        new_since=new_since or None,
        progress=output.progress,
    )
    reporter.write(check_report(runs))
    outcomes = {run.outcome for run in runs}
    output.exit_if(person_must_act="failed" in outcomes, could_not_run="could-not-run" in outcomes)
