"""The arguments and exit codes of `kfork lifecycle`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from ...core.text import count
from .. import findings, output
from ..findings import AllOption, CheckFormat, CheckFormatOption, NewSinceOption, Report, Reporter, ReportOption
from ..options import Context, DryRun, Kubeconfig, OneCluster
from ..output import Format, FormatOption
from ..signals import cleaning_up_on_sigterm
from ..values import standard_input
from . import messages

app = typer.Typer(help="Show which APIs a release serves, and find uses of the others.", no_args_is_help=True)

TargetOption = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="VERSION",
        help="The release to check against, such as 1.32. Default: lifecycle.target in kfork.toml.",
    ),
]
SourceOption = Annotated[
    Path | None, typer.Option(metavar="API_CHECKOUT", help="Predict the release's APIs from this k8s.io/api checkout.")
]


@app.command()
def served(version: str, source: SourceOption = None, style: FormatOption = Format.TEXT) -> None:
    """List the resources that a release serves, by default or with flags."""
    from ... import lifecycle
    from . import json, text

    apis = lifecycle.served(version, source=source)
    if style is Format.JSON:
        output.result_json(json.served_document(apis))
    else:
        output.result(text.served_lines(apis))


@app.command()
def diff(
    old: str,
    new: str,
    source: Annotated[
        Path | None, typer.Option(metavar="API_CHECKOUT", help="Predict the APIs of NEW from this k8s.io/api checkout.")
    ] = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Show which APIs release NEW removes, deprecates and adds, compared with OLD."""
    from ... import lifecycle
    from . import json, text

    difference = lifecycle.diff(old, new, source=source)
    if style is Format.JSON:
        output.result_json(json.diff_document(difference))
    else:
        output.result(text.diff_lines(difference))


@app.command()
def scan(
    target: TargetOption = None,
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH...]", help="Files or folders to scan; - is standard input. Default: the current folder."
        ),
    ] = None,
    source: SourceOption = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Rewrite Python and manifests where only the API's name has to change.")
    ] = False,
    dry_run: DryRun = False,
    new_since: NewSinceOption = None,
    style: CheckFormatOption = CheckFormat.TEXT,
    reports: ReportOption = None,
    show_all: AllOption = False,
) -> None:
    """Find uses, in Go, Python, YAML and JSON, of APIs that the target does not serve."""
    from ... import lifecycle
    from ...core.baseline import only_new
    from ...core.config import Settings

    if dry_run and not fix:
        raise messages.DRY_RUN_WITHOUT_FIX()
    reporter = Reporter("lifecycle scan", style, reports, show_all)
    paths = paths or ["."]
    stdin = standard_input() if "-" in paths else None

    def run(here: Path, names: Sequence[str]) -> lifecycle.ScanResult:
        # A fork may keep the APIs in its own tree, and then the merge base is checked against those that it has.
        own = here / os.path.relpath(source) if source and new_since else None
        apis = own if own and own.exists() else source
        return lifecycle.scan(here, names, version=target or None, source=apis, fix=fix, dry_run=dry_run, stdin=stdin)

    def reads(settings: Settings) -> object:
        return (target or settings.lifecycle.target) and settings.lifecycle

    with cleaning_up_on_sigterm():
        result = only_new(Path.cwd(), new_since, run, paths, reads, fix=fix) if new_since else run(Path.cwd(), paths)
    scope = f"{count(result.files, 'file')} against {result.version}"
    reporter.write(Report.of_files(result, scope, show_diffs=dry_run))
    findings.exit_on_errors(result.findings)


@app.command()
def cluster(
    target: TargetOption = None,
    source: SourceOption = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    name: OneCluster = None,
    style: CheckFormatOption = CheckFormat.TEXT,
    reports: ReportOption = None,
    show_all: AllOption = False,
) -> None:
    """Find live objects that are written through, or owned through, an API that the target does not serve."""
    from ... import lifecycle

    reporter = Reporter("lifecycle cluster", style, reports, show_all)
    found = lifecycle.cluster(
        target or None, source=source, kubeconfig=kubeconfig, context=context, logical_cluster=name
    )
    reporter.write(Report(found, f"The cluster against {found.version}", {}))
    findings.exit_on_errors(found)


@app.command()
def record(
    programs: Annotated[Path, typer.Argument(metavar="DIR", help="A folder with etcd and kube-apiserver.")],
    source: Annotated[
        Path | None,
        typer.Option(metavar="API_CHECKOUT", help="Add the deprecations and removals that this k8s.io/api announces."),
    ] = None,
) -> None:
    """Start a real kube-apiserver on loopback, and write what it serves as a catalog entry."""
    from ... import lifecycle

    entry = lifecycle.record(programs, source=source, progress=output.progress)
    output.result(entry.to_json().splitlines())
