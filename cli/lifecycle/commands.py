"""The arguments and exit codes of `kfork lifecycle`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from .. import findings, output
from ..findings import AllOption, CheckFormat, CheckFormatOption, NewSinceOption, Report, Reporter, ReportOption
from ..options import AllClusters, Context, DryRun, Kubeconfig, OneCluster
from ..output import Format, FormatOption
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
    """Show how the APIs, gates, flags, plugins and configuration of release NEW differ from those of OLD."""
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
    """Find uses of APIs, gates, flags, plugins and configuration that the target does not take."""
    from ... import lifecycle
    from . import text

    if dry_run and not fix:
        raise messages.DRY_RUN_WITHOUT_FIX()
    reporter = Reporter("lifecycle scan", style, reports, show_all)
    paths = paths or ["."]
    stdin = standard_input() if "-" in paths else None

    result = lifecycle.scan(
        Path.cwd(),
        paths,
        version=target or None,
        source=source,
        fix=fix,
        dry_run=dry_run,
        stdin=stdin,
        new_since=new_since or None,
    )
    report = Report.of_files(result, text.scan_scope(result), show_diffs=dry_run)
    reporter.write(replace(report, fields={**report.fields, "coverage": asdict(result.coverage)}))
    findings.exit_on_errors(result.findings)


@app.command()
def cluster(
    target: TargetOption = None,
    source: SourceOption = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    name: OneCluster = None,
    all_clusters: AllClusters = False,
    style: CheckFormatOption = CheckFormat.TEXT,
    reports: ReportOption = None,
    show_all: AllOption = False,
) -> None:
    """Find live objects and Helm releases that depend on an API that the target does not serve."""
    from ... import lifecycle

    reporter = Reporter("lifecycle cluster", style, reports, show_all)
    found = lifecycle.cluster(
        target or None,
        source=source,
        kubeconfig=kubeconfig,
        context=context,
        logical_cluster=name,
        all_clusters=all_clusters,
    )
    scope = "All clusters" if all_clusters else "The cluster"
    reporter.write(Report(found, f"{scope} against {found.version}", {}))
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
