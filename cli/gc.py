"""The arguments of `kfork gc`."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from . import findings, output, values
from .findings import CheckFormat
from .options import AllClusters, Clusters, Context, DryRun, Kubeconfig, OneCluster
from .output import Format, FormatOption

app = typer.Typer(help="Collect garbage in logical clusters, or in plain Kubernetes.", no_args_is_help=True)


class GraphFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    DOT = "dot"


Shards = Annotated[
    list[str] | None, typer.Option("--shard", metavar="NAME", help="With --all-clusters, only this one; repeatable.")
]
Ignore = Annotated[
    list[str] | None,
    typer.Option(metavar="RESOURCE", help="Never list or collect this PLURAL.GROUP, or whole group; repeatable."),
]
ResyncPeriod = Annotated[str, typer.Option(metavar="TIME", help="How often to discover the APIs again.")]
Qps = Annotated[float, typer.Option(metavar="N", help="The most requests a second; 0 is no limit.")]
Workers = Annotated[int, typer.Option(metavar="N", help="The most objects to work on at once.")]


def _lists(**options: list[str] | None) -> dict[str, Any]:
    return {name: tuple(given or ()) for name, given in options.items()}


@app.command()
def run(
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    shards: Shards = None,
    ignore: Ignore = None,
    dry_run: DryRun = False,
    resync_period: ResyncPeriod = "30s",
    qps: Qps = 200,
    workers: Workers = 64,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="For /metrics, /healthz, /readyz. Default: 127.0.0.1:9380.")
    ] = None,
    leader_elect: Annotated[
        bool, typer.Option("--leader-elect", help="Serve a shard or cluster only while holding its Lease.")
    ] = False,
    lease_name: Annotated[str, typer.Option(metavar="NAME", help="The Lease's name.")] = "kfork-gc",
    lease_namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: that of the context, or of the pod.")
    ] = None,
    lease_duration: Annotated[
        str, typer.Option(metavar="TIME", help="How long a dead leader holds others up.")
    ] = "15s",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Watch and collect until stopped. Changes are logged to stdout, and all else to stderr."""
    from ..gc import commands
    from ..gc.settings import Election, Settings
    from .gc_log import Log

    settings = Settings(
        kubeconfig=kubeconfig,
        context=context,
        all_clusters=all_clusters,
        **_lists(clusters=clusters, shards=shards, ignore=ignore),
        dry_run=dry_run,
        resync_period=values.seconds("--resync-period", resync_period),
        qps=qps,
        workers=workers,
    )
    election = Election(
        name=lease_name, namespace=lease_namespace, duration=values.seconds("--lease-duration", lease_duration)
    )
    address = values.address("--listen", listen) if listen else None
    commands.run(settings, Log(style).running, election if leader_elect else None, address)


@app.command()
def once(
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    shards: Shards = None,
    ignore: Ignore = None,
    dry_run: DryRun = False,
    qps: Qps = 200,
    workers: Workers = 64,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="Stop after this long, and exit 1.")] = "10m",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Collect what is garbage now, follow the cascades to their end, and exit."""
    from .. import gc
    from .gc_log import Log, change_rows, summary

    settings = gc.Settings(
        kubeconfig=kubeconfig,
        context=context,
        all_clusters=all_clusters,
        **_lists(clusters=clusters, shards=shards, ignore=ignore),
        dry_run=dry_run,
        qps=qps,
        workers=workers,
    )
    sweep = gc.once(settings, log=Log(style).sweeping, timeout=values.seconds("--timeout", timeout))
    fields = {"dryRun": dry_run, "changes": change_rows(sweep.changes)}
    findings.report(sweep.findings, CheckFormat(style), summary(sweep.changes, dry_run), fields)


@app.command()
def explain(
    name: Annotated[str, typer.Argument(metavar="KIND/NAME", help="As for kubectl, such as deploy/web.")],
    namespace: Annotated[
        str | None, typer.Option("--namespace", "-n", metavar="NAME", help="Default: that of the context.")
    ] = None,
    cluster: OneCluster = None,
    ignore: Ignore = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Say why an object is still here, or stuck terminating. Changes nothing."""
    from ..gc import Settings, commands
    from . import gc_reports

    clusters = () if cluster is None else (cluster,)
    settings = Settings(kubeconfig=kubeconfig, context=context, clusters=clusters, ignore=tuple(ignore or ()))
    ownership, node = commands.look(settings, name, namespace, whole=False)
    assert node
    gc_reports.explanation(ownership, node, style)


@app.command()
def graph(
    name: Annotated[
        str | None, typer.Argument(metavar="[KIND/NAME]", help="Only this object, and all above and below it.")
    ] = None,
    namespace: Annotated[
        str | None,
        typer.Option("--namespace", "-n", metavar="NAME", help="Default: all, or for an object the context's."),
    ] = None,
    cluster: OneCluster = None,
    ignore: Ignore = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: Annotated[GraphFormat, typer.Option("--format", help="How to write the graph.")] = GraphFormat.TEXT,
) -> None:
    """Show who owns whom. Changes nothing."""
    from ..gc import Settings, commands
    from . import gc_reports

    clusters = () if cluster is None else (cluster,)
    settings = Settings(kubeconfig=kubeconfig, context=context, clusters=clusters, ignore=tuple(ignore or ()))
    ownership, node = commands.look(settings, name, namespace, whole=True)
    write = {
        GraphFormat.TEXT: gc_reports.tree,
        GraphFormat.JSON: gc_reports.graph_json,
        GraphFormat.DOT: gc_reports.dot,
    }
    write[style](ownership, ownership.related(node))


@app.command()
def manifests(
    image: Annotated[
        str | None,
        typer.Option("--image", metavar="IMAGE", help="An image with kfork on its PATH. Default: kfork:VERSION."),
    ] = None,
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="Of the Deployment and all else.")] = "kfork-gc",
    namespace: Annotated[
        str, typer.Option("--namespace", "-n", metavar="NAME", help="Where it runs.")
    ] = "kfork-system",
    replicas: Annotated[int, typer.Option(metavar="N", min=1, help="One leads each shard; the others stand by.")] = 2,
    kubeconfig_secret: Annotated[
        str | None, typer.Option(metavar="NAME", help="Collect where this Secret's key `kubeconfig` points.")
    ] = None,
    context: Context = None,
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    shards: Shards = None,
    ignore: Ignore = None,
    dry_run: DryRun = False,
    resync_period: ResyncPeriod = "30s",
    qps: Qps = 200,
    workers: Workers = 64,
) -> None:
    """Write a Deployment that runs the collector, and the RBAC that it needs."""
    from ..gc import Settings
    from ..gc.manifests import Deployment, render

    settings = Settings(
        context=context,
        all_clusters=all_clusters,
        **_lists(clusters=clusters, shards=shards, ignore=ignore),
        dry_run=dry_run,
        resync_period=values.seconds("--resync-period", resync_period),
        qps=qps,
        workers=workers,
    )
    deployment = Deployment(
        name=name, namespace=namespace, image=image, replicas=replicas, kubeconfig_secret=kubeconfig_secret
    )
    output.result(render(deployment, settings).splitlines())
    if image is None:
        output.progress("No kfork image is published. Build one, and name it with --image.")
