"""The arguments and the exit codes of the `kfork gc` commands."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from .. import findings, output, values
from ..findings import CheckFormat
from ..options import AllClusters, Clusters, Context, DryRun, Kubeconfig, OneCluster
from ..output import Format, FormatOption, Line
from . import messages
from .options import (
    QPS,
    RESYNC_PERIOD,
    WORKERS,
    Ignore,
    MaxDeletions,
    ObjectName,
    ObjectNamespace,
    Only,
    OnlyNamespace,
    Qps,
    RecordEvents,
    Recursive,
    ResyncPeriod,
    ShardContexts,
    ShardKubeconfigs,
    Shards,
    Trash,
    TrashMaxAge,
    TrashMaxSize,
    Workers,
    settings_of,
)

if TYPE_CHECKING:
    from ...core.findings import Finding
    from ...gc import PropagationPolicy

app = typer.Typer(help="Collect garbage in logical clusters, or in plain Kubernetes.", no_args_is_help=True)


class Cascade(StrEnum):
    """The propagation policies, as kubectl spells them."""

    BACKGROUND = "background"
    FOREGROUND = "foreground"
    ORPHAN = "orphan"


class GraphFormat(StrEnum):
    """The formats of `gc graph`."""

    TEXT = "text"
    JSON = "json"
    DOT = "dot"


def _write_result(
    style: Format, lines: Iterable[Line], fields: Mapping[str, object], found: "Sequence[Finding]"
) -> None:
    """Write a result as text or as JSON, with its findings, and exit 1 if any is an error."""
    if style is Format.JSON:
        findings.write_report(found, CheckFormat.JSON, "", fields)
    else:
        output.result(lines)
        findings.show_all(found)
    findings.exit_on_errors(found)


@app.command()
def run(
    ctx: typer.Context,
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    shards: Shards = None,
    shard_kubeconfigs: ShardKubeconfigs = None,
    shard_contexts: ShardContexts = None,
    recursive: Recursive = False,
    only_namespace: OnlyNamespace = None,
    only: Only = None,
    ignore: Ignore = None,
    trash: Trash = None,
    trash_max_age: TrashMaxAge = None,
    trash_max_size: TrashMaxSize = None,
    max_deletions: MaxDeletions = None,
    record_events: RecordEvents = False,
    dry_run: DryRun = False,
    resync_period: ResyncPeriod = RESYNC_PERIOD,
    qps: Qps = QPS,
    workers: Workers = WORKERS,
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

    settings = settings_of(ctx.params)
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
    shard_kubeconfigs: ShardKubeconfigs = None,
    shard_contexts: ShardContexts = None,
    recursive: Recursive = False,
    only_namespace: OnlyNamespace = None,
    only: Only = None,
    ignore: Ignore = None,
    trash: Trash = None,
    trash_max_age: TrashMaxAge = None,
    trash_max_size: TrashMaxSize = None,
    max_deletions: MaxDeletions = None,
    record_events: RecordEvents = False,
    dry_run: DryRun = False,
    qps: Qps = QPS,
    workers: Workers = WORKERS,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="Stop after this long, and exit 1.")] = "10m",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Collect what is garbage now, follow the cascades to their end, and exit."""
    from ... import gc
    from .json import sweep_fields
    from .log import LogWriter, summarize

    settings = settings_of(ctx.params)
    result = gc.once(settings, log=LogWriter(style).write_for_once, timeout=values.seconds("--timeout", timeout))
    summary = summarize(result.changes, dry_run)
    findings.write_report(result.findings, CheckFormat(style), summary, sweep_fields(result, dry_run))
    findings.exit_on_errors(result.findings)


@app.command()
def explain(
    ctx: typer.Context,
    name: ObjectName,
    namespace: ObjectNamespace = None,
    cluster: OneCluster = None,
    shard_kubeconfigs: ShardKubeconfigs = None,
    shard_contexts: ShardContexts = None,
    only: Only = None,
    ignore: Ignore = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Say why an object is still here, or stuck terminating. Changes nothing."""
    from ... import gc
    from . import json, text

    result = gc.explain(settings_of(ctx.params), name, namespace=namespace)
    _write_result(style, text.explanation_lines(result), json.explanation_fields(result), result.findings)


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
    shard_kubeconfigs: ShardKubeconfigs = None,
    shard_contexts: ShardContexts = None,
    only: Only = None,
    ignore: Ignore = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: Annotated[GraphFormat, typer.Option("--format", help="How to write the graph.")] = GraphFormat.TEXT,
) -> None:
    """Show who owns whom. Changes nothing."""
    from ... import gc
    from . import drawing, json

    result = gc.graph(settings_of(ctx.params), name, namespace=namespace)
    lines = drawing.dot_lines(result) if style is GraphFormat.DOT else drawing.tree_lines(result)
    _write_result(
        Format.JSON if style is GraphFormat.JSON else Format.TEXT, lines, json.graph_fields(result), result.findings
    )


@app.command()
def impact(
    ctx: typer.Context,
    name: ObjectName,
    namespace: ObjectNamespace = None,
    cascade: Annotated[
        Cascade, typer.Option(help="The propagation policy, as for kubectl delete.")
    ] = Cascade.BACKGROUND,
    cluster: OneCluster = None,
    shard_kubeconfigs: ShardKubeconfigs = None,
    shard_contexts: ShardContexts = None,
    only: Only = None,
    ignore: Ignore = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Say what deleting an object would take with it, what would stay, and what would block. Changes nothing."""
    from ... import gc
    from . import json, text

    policy = cast("PropagationPolicy", cascade.capitalize())
    result = gc.impact(settings_of(ctx.params), name, namespace=namespace, policy=policy)
    _write_result(style, text.impact_lines(result), json.impact_fields(result), result.findings)


@app.command()
def restore(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Option("--trash", metavar="DIR", help="The folder that the collector saved to.")],
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[KIND/NAME]", help="The object to bring back, with its dependents. Default: only list."
        ),
    ] = None,
    namespace: Annotated[
        str | None,
        typer.Option(
            "--namespace", "-n", metavar="NAME", help="Namespace to take. Default: all, or for an object the context's."
        ),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Bring back all that the trash has of the cluster.")
    ] = False,
    uid: Annotated[
        str | None,
        typer.Option("--uid", metavar="UID", help="Which object of that name. Default: the last one deleted."),
    ] = None,
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="CLUSTER", help="Take the objects of another cluster, named as in the list."),
    ] = None,
    dry_run: DryRun = False,
    cluster: OneCluster = None,
    shard_kubeconfigs: ShardKubeconfigs = None,
    shard_contexts: ShardContexts = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """List the objects in a trash, or bring some back. Never overwrites an object."""
    from ... import gc
    from . import json, text

    if name is not None and everything:
        raise messages.NAME_AND_ALL()
    if name is None and not everything and uid is None:
        listing = gc.list_trash(folder, cluster=source or cluster, namespace=namespace)
        _write_result(style, text.trash_lines(listing), json.trash_fields(listing), listing.findings)
        return
    result = gc.restore(settings_of(ctx.params), folder, name, namespace=namespace, uid=uid, source=source)
    _write_result(style, text.restore_lines(result, dry_run), json.restore_fields(result, dry_run), result.findings)


@app.command()
def resume(
    ctx: typer.Context,
    only_namespace: Annotated[
        str | None,
        typer.Option("--namespace", "-n", metavar="NAME", help="The collector's --namespace, if it has one."),
    ] = None,
    dry_run: DryRun = False,
    cluster: OneCluster = None,
    shard_kubeconfigs: ShardKubeconfigs = None,
    shard_contexts: ShardContexts = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Let the deletions go on that --max-deletions holds in a cluster."""
    from ... import gc
    from . import json, text

    result = gc.resume(settings_of(ctx.params))
    _write_result(style, [text.resume_line(result, dry_run)], json.resume_fields(result, dry_run), [])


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
    prometheus: Annotated[
        bool, typer.Option("--prometheus", help="Add a ServiceMonitor and alert rules for the Prometheus Operator.")
    ] = False,
    context: Context = None,
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    shards: Shards = None,
    shard_kubeconfigs: Annotated[
        list[str] | None,
        typer.Option(
            "--shard-kubeconfig", metavar="NAME=KEY", help="The Secret's key with a shard's own kubeconfig. Repeatable."
        ),
    ] = None,
    shard_contexts: ShardContexts = None,
    recursive: Recursive = False,
    only_namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Collect only in this namespace, with rights there alone.")
    ] = None,
    only: Only = None,
    ignore: Ignore = None,
    trash: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Add a volume for the trash, mounted here, such as /var/lib/kfork."),
    ] = None,
    storage_class: Annotated[
        str | None, typer.Option(metavar="NAME", help="Storage class of that volume. Default: the cluster's.")
    ] = None,
    trash_max_age: TrashMaxAge = None,
    trash_max_size: TrashMaxSize = None,
    max_deletions: MaxDeletions = None,
    record_events: RecordEvents = False,
    dry_run: DryRun = False,
    resync_period: ResyncPeriod = RESYNC_PERIOD,
    qps: Qps = QPS,
    workers: Workers = WORKERS,
) -> None:
    """Write a Deployment that runs the collector, with its RBAC, Service and disruption budget."""
    from ... import gc

    deployment = gc.DeploymentOptions(
        name=name,
        namespace=namespace,
        image=image,
        replicas=replicas,
        kubeconfig_secret=kubeconfig_secret,
        storage_class=storage_class,
        prometheus=prometheus,
    )
    output.result(gc.manifests(settings_of(ctx.params), deployment).splitlines())
    if image is None:
        output.progress("No kfork image is published. Build one from the Containerfile, and name it with --image.")
