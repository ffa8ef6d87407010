"""The arguments and the exit codes of the `kfork gc` commands."""

from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import findings, output, values
from ..findings import CheckFormat
from ..options import AllClusters, Clusters, Context, DryRun, Kubeconfig, OneCluster
from ..output import Format, FormatOption

if TYPE_CHECKING:
    from ...gc import Settings

app = typer.Typer(help="Collect garbage in logical clusters, or in plain Kubernetes.", no_args_is_help=True)

_RESYNC_PERIOD = "30s"
_QPS = 200
_WORKERS = 64


class GraphFormat(StrEnum):
    """The formats of `gc graph`."""

    TEXT = "text"
    JSON = "json"
    DOT = "dot"


Shards = Annotated[
    list[str] | None,
    typer.Option("--shard", metavar="NAME", help="With --all-clusters, serve only this shard. Repeatable."),
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="RESOURCE", help="Never list or collect this PLURAL.GROUP, or this whole group. Repeatable."),
]
ResyncPeriod = Annotated[str, typer.Option(metavar="TIME", help="How often to discover the APIs again.")]
Qps = Annotated[float, typer.Option(metavar="N", help="Maximum number of requests a second; 0 is no limit.")]
Workers = Annotated[int, typer.Option(metavar="N", help="Maximum number of objects to work on at once.")]


def _settings(options: Mapping[str, Any]) -> "Settings":
    """Return the collector's settings for a command's parsed options, which are in its `ctx.params`.

    Each command declares the options that it offers. The others have their defaults.
    """
    from ... import gc

    kubeconfig = options.get("kubeconfig")
    one_cluster = options.get("cluster")
    return gc.Settings(
        kubeconfig=None if kubeconfig is None else Path(kubeconfig),
        context=options["context"],
        clusters=tuple(options.get("clusters") or ()) if one_cluster is None else (one_cluster,),
        all_clusters=options.get("all_clusters", False),
        shards=tuple(options.get("shards") or ()),
        ignore=tuple(options["ignore"] or ()),
        dry_run=options.get("dry_run", False),
        resync_period=values.seconds("--resync-period", options.get("resync_period", _RESYNC_PERIOD)),
        qps=options.get("qps", _QPS),
        workers=options.get("workers", _WORKERS),
    )


@app.command()
def run(
    ctx: typer.Context,
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    shards: Shards = None,
    ignore: Ignore = None,
    dry_run: DryRun = False,
    resync_period: ResyncPeriod = _RESYNC_PERIOD,
    qps: Qps = _QPS,
    workers: Workers = _WORKERS,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Address for /metrics, /healthz and /readyz. Default: 127.0.0.1:9380."),
    ] = None,
    leader_elect: Annotated[
        bool, typer.Option("--leader-elect", help="Serve a shard or cluster only while holding its Lease.")
    ] = False,
    lease_name: Annotated[str, typer.Option(metavar="NAME", help="Name of the Lease.")] = "kfork-gc",
    lease_namespace: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Namespace of the Lease. Default: that of the context, or of the pod."),
    ] = None,
    lease_duration: Annotated[
        str, typer.Option(metavar="TIME", help="How long to wait before replacing a leader that has stopped.")
    ] = "15s",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Watch and collect until stopped. Changes are logged to stdout, and all else to stderr."""
    from ... import gc
    from .log import LogWriter

    settings = _settings(ctx.params)
    duration = values.seconds("--lease-duration", lease_duration)
    election = gc.LeaderElection(name=lease_name, namespace=lease_namespace, duration=duration)
    gc.run(
        settings,
        log=LogWriter(style).write_for_run,
        election=election if leader_elect else None,
        listen=values.address("--listen", listen) if listen else None,
    )


@app.command()
def once(
    ctx: typer.Context,
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    shards: Shards = None,
    ignore: Ignore = None,
    dry_run: DryRun = False,
    qps: Qps = _QPS,
    workers: Workers = _WORKERS,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="Stop after this long, and exit 1.")] = "10m",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Collect what is garbage now, follow the cascades to their end, and exit."""
    from ... import gc
    from .json import sweep_fields
    from .log import LogWriter, summarize

    settings = _settings(ctx.params)
    result = gc.once(settings, log=LogWriter(style).write_for_once, timeout=values.seconds("--timeout", timeout))
    summary = summarize(result.changes, dry_run)
    findings.write_report(result.findings, CheckFormat(style), summary, sweep_fields(result, dry_run))
    findings.exit_on_errors(result.findings)


@app.command()
def explain(
    ctx: typer.Context,
    name: Annotated[
        str, typer.Argument(metavar="KIND/NAME", help="The object, named as for kubectl, such as deploy/web.")
    ],
    namespace: Annotated[
        str | None,
        typer.Option("--namespace", "-n", metavar="NAME", help="Namespace of the object. Default: the context's."),
    ] = None,
    cluster: OneCluster = None,
    ignore: Ignore = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Say why an object is still here, or stuck terminating. Changes nothing."""
    from ... import gc
    from . import json, text

    result = gc.explain(_settings(ctx.params), name, namespace=namespace)
    if style is Format.JSON:
        findings.write_report(result.findings, CheckFormat.JSON, "", json.explanation_fields(result))
    else:
        output.result(text.explanation_lines(result))
        findings.show_all(result.findings)
    findings.exit_on_errors(result.findings)


@app.command()
def graph(
    ctx: typer.Context,
    name: Annotated[
        str | None, typer.Argument(metavar="[KIND/NAME]", help="Show only this object, and all above and below it.")
    ] = None,
    namespace: Annotated[
        str | None,
        typer.Option(
            "--namespace", "-n", metavar="NAME", help="Namespace to show. Default: all, or for an object the context's."
        ),
    ] = None,
    cluster: OneCluster = None,
    ignore: Ignore = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: Annotated[GraphFormat, typer.Option("--format", help="How to write the graph.")] = GraphFormat.TEXT,
) -> None:
    """Show who owns whom. Changes nothing."""
    from ... import gc
    from . import drawing, json

    result = gc.graph(_settings(ctx.params), name, namespace=namespace)
    if style is GraphFormat.JSON:
        findings.write_report(result.findings, CheckFormat.JSON, "", json.graph_fields(result))
    else:
        output.result(drawing.dot_lines(result) if style is GraphFormat.DOT else drawing.tree_lines(result))
        findings.show_all(result.findings)
    findings.exit_on_errors(result.findings)


@app.command()
def manifests(
    ctx: typer.Context,
    image: Annotated[
        str | None,
        typer.Option("--image", metavar="IMAGE", help="An image with kfork on its PATH. Default: kfork:VERSION."),
    ] = None,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="Name of the Deployment and its RBAC objects.")
    ] = "kfork-gc",
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", metavar="NAME", help="Namespace in which the collector runs.")
    ] = "kfork-system",
    replicas: Annotated[
        int, typer.Option(metavar="N", min=1, help="Number of pods. One leads each shard, and the others stand by.")
    ] = 2,
    kubeconfig_secret: Annotated[
        str | None, typer.Option(metavar="NAME", help="Collect where this Secret's key `kubeconfig` points.")
    ] = None,
    context: Context = None,
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    shards: Shards = None,
    ignore: Ignore = None,
    dry_run: DryRun = False,
    resync_period: ResyncPeriod = _RESYNC_PERIOD,
    qps: Qps = _QPS,
    workers: Workers = _WORKERS,
) -> None:
    """Write a Deployment that runs the collector, and the RBAC that it needs."""
    from ... import gc

    deployment = gc.DeploymentOptions(
        name=name, namespace=namespace, image=image, replicas=replicas, kubeconfig_secret=kubeconfig_secret
    )
    output.result(gc.manifests(_settings(ctx.params), deployment).splitlines())
    if image is None:
        output.progress("No kfork image is published. Build one, and name it with --image.")
