"""The arguments of `kfork lifecycle`."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import KforkError
from ..core.text import count
from . import findings, output
from .findings import CheckFormat, CheckFormatOption
from .options import Context, DryRun, Kubeconfig, OneCluster
from .output import Format, FormatOption
from .values import standard_input

app = typer.Typer(help="Know which APIs a release serves, and find uses of the others.", no_args_is_help=True)

TargetOption = Annotated[
    str | None,
    typer.Option("--target", metavar="VERSION", help="The release to judge by, such as 1.32. Default: kfork.toml's."),
]
Source = Annotated[Path | None, typer.Option(metavar="API_CHECKOUT", help="Predict the release from this k8s.io/api.")]


def _configured_target() -> str:
    from ..core.config import project_root, project_settings

    if target := project_settings(project_root(Path.cwd())).lifecycle.target:
        return target
    raise KforkError("there is no release to judge by", "Give --target, or set lifecycle.target in kfork.toml.")


@app.command()
def served(version: str, source: Source = None, style: FormatOption = Format.TEXT) -> None:
    """List the resources that a release can serve."""
    from ..lifecycle.commands import target
    from . import lifecycle_reports

    lifecycle_reports.served(target(version, source), style)


@app.command()
def diff(old: str, new: str, source: Source = None, style: FormatOption = Format.TEXT) -> None:
    """Show what a release removes, deprecates and adds, compared with another."""
    from ..lifecycle import commands
    from . import lifecycle_reports

    lifecycle_reports.difference(commands.diff(old, new, source=source), commands.target(new, source), style)


@app.command()
def scan(
    target: TargetOption = None,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH...]", help="Files or folders; - is standard input.")
    ] = None,
    source: Source = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Rewrite Python and manifests where only the name changes.")
    ] = False,
    dry_run: DryRun = False,
    style: CheckFormatOption = CheckFormat.TEXT,
) -> None:
    """Find uses, in Go, Python, YAML and JSON, of APIs that the target does not serve."""
    from .. import lifecycle

    if dry_run and not fix:
        raise KforkError("--dry-run goes with --fix", "Add --fix. Without it, a scan changes nothing anyway.")
    paths, target = paths or ["."], target or _configured_target()
    stdin = standard_input() if "-" in paths else None
    result = lifecycle.scan(Path.cwd(), paths, version=target, source=source, fix=fix, dry_run=dry_run, stdin=stdin)
    findings.report_files(result, style, f"{count(result.files, 'file')} against {target}", show_diffs=dry_run)


@app.command()
def cluster(
    target: TargetOption = None,
    source: Source = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    name: OneCluster = None,
    style: CheckFormatOption = CheckFormat.TEXT,
) -> None:
    """Find live objects that are written through, or owned through, an API that the target does not serve."""
    from .. import lifecycle

    target = target or _configured_target()
    found = lifecycle.cluster(target, source=source, kubeconfig=kubeconfig, context=context, logical_cluster=name)
    findings.report(found, style, f"The cluster against {target}", {})


@app.command()
def record(
    programs: Annotated[Path, typer.Argument(metavar="DIR", help="A folder with etcd and kube-apiserver.")],
    source: Annotated[
        Path | None, typer.Option(metavar="API_CHECKOUT", help="Add what this k8s.io/api announces.")
    ] = None,
) -> None:
    """Start a real kube-apiserver on loopback, and write what it serves as a catalog entry."""
    from ..lifecycle import record as recording
    from ..lifecycle.catalog import serialise

    output.result(serialise(recording.record(programs.absolute(), source, output.progress)).splitlines())
