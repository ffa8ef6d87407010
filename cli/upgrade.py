"""The arguments of `kfork upgrade`."""

from pathlib import Path
from typing import Annotated

import typer

from . import findings, output
from .options import AllClusters, Clusters, Context, DryRun, Kubeconfig
from .output import Format, FormatOption
from .values import seconds, standard_input

app = typer.Typer(help="Roll a release out to running control planes.", no_args_is_help=True)

Backup = Annotated[Path | None, typer.Option(metavar="DIR", help="Save objects there before they are at risk.")]
AllowPruning = Annotated[bool, typer.Option("--allow-pruning", help="Go on without a backup though fields are lost.")]
Authority = Annotated[Path | None, typer.Option("--cacert", metavar="FILE", help="etcd's certificate authority.")]
Certificate = Annotated[Path | None, typer.Option("--cert", metavar="FILE", help="A client certificate for etcd.")]
Key = Annotated[Path | None, typer.Option("--key", metavar="FILE", help="Its key.")]


@app.command()
def crds(
    files: Annotated[
        list[str], typer.Option("-f", "--filename", metavar="NEW_CRDS", help="A file, a folder or -; repeatable.")
    ],
    dry_run: DryRun = False,
    backup: Backup = None,
    allow_pruning: AllowPruning = False,
    via_status: Annotated[
        bool, typer.Option("--via-status", help="Write through /status, which most admission webhooks do not see.")
    ] = False,
    clusters: Clusters = None,
    all_clusters: AllClusters = False,
    workers: Annotated[int, typer.Option(metavar="N", help="Writes at a time, in each cluster.")] = 16,
    page_size: Annotated[int, typer.Option(metavar="N", help="Objects listed at a time.")] = 500,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="How long a server or webhook may keep failing.")] = "3m",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Migrate stored objects, so that the new CRDs can be applied. It does not apply them."""
    from ..upgrade import Migration, migrate_crds
    from . import upgrade_reports

    settings = Migration(
        kubeconfig=kubeconfig,
        context=context,
        clusters=tuple(clusters or ()),
        all_clusters=all_clusters,
        dry_run=dry_run,
        backup=backup,
        allow_pruning=allow_pruning,
        via_status=via_status,
        workers=workers,
        page_size=page_size,
        timeout=seconds("--timeout", timeout),
    )
    stdin = standard_input() if "-" in files else None
    with output.progress_bar() as bar:
        done = migrate_crds(Path.cwd(), files, settings, stdin=stdin, on_finding=findings.show, on_progress=bar)
    upgrade_reports.migration(done, style, dry_run=dry_run)


@app.command("etcd-join")
def etcd_join(
    endpoints: Annotated[
        list[str], typer.Option("--endpoint", metavar="URL", help="The client URL of a voter; repeatable.")
    ],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help="The new member's.")],
    peer_url: Annotated[str, typer.Option(metavar="URL", help="The new member's.")],
    client_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The new member's. Default: the one that it advertises.")
    ] = None,
    start_command: Annotated[
        str | None, typer.Option(metavar="CMD", help="Starts the member, with its settings in ETCD_ variables.")
    ] = None,
    remove_learner: Annotated[
        str | None, typer.Option(metavar="NAME_OR_ID", help="Remove this other learner first.")
    ] = None,
    dry_run: DryRun = False,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="For all of it.")] = "2m",
    cacert: Authority = None,
    cert: Certificate = None,
    key: Key = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Add a member to etcd as a learner, and promote it once it has caught up."""
    from ..upgrade import EtcdAccess, Join, join_etcd
    from . import upgrade_reports

    join = Join(
        name=name,
        peer_url=peer_url,
        client_url=client_url,
        start_command=start_command,
        remove_learner=remove_learner,
        dry_run=dry_run,
        timeout=seconds("--timeout", timeout),
    )
    joined = join_etcd(
        EtcdAccess(endpoints, cacert, cert, key),
        join,
        on_settings=lambda settings: upgrade_reports.start_settings(settings, style),
        progress=output.progress,
    )
    upgrade_reports.joined(joined, style)


@app.command()
def wait(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NODE]...")] = None,
    nodes: Annotated[list[str] | None, typer.Option("--node", metavar="NAME", help="The same as NODE.")] = None,
    shards: Annotated[list[str] | None, typer.Option("--shard", metavar="NAME", help="Of kcp; repeatable.")] = None,
    all_shards: Annotated[bool, typer.Option("--all-shards", help="Every Shard of the root workspace.")] = False,
    version: Annotated[
        str | None, typer.Option("--version", metavar="VERSION", help="The kubelets must also be this release.")
    ] = None,
    ignore_network: Annotated[
        bool, typer.Option("--ignore-network", help="Accept a node that lacks only a network plugin.")
    ] = False,
    tries: Annotated[int, typer.Option(metavar="N", help="How often to ask.")] = 24,
    interval: Annotated[str, typer.Option(metavar="TIME", help="Between tries.")] = "5s",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Wait until the named nodes are Ready, or the shards answer /readyz."""
    from .. import upgrade
    from . import upgrade_reports

    waited = upgrade.wait(
        nodes=[*(names or ()), *(nodes or ())],
        shards=shards or (),
        all_shards=all_shards,
        version=version,
        ignore_network=ignore_network,
        tries=tries,
        interval=seconds("--interval", interval),
        kubeconfig=kubeconfig,
        context=context,
        progress=output.progress,
    )
    upgrade_reports.waited(waited, style)


@app.command()
def plan(
    target: Annotated[str, typer.Option(metavar="VERSION", help="The release to move to, such as v1.35.1.")],
    files: Annotated[
        list[str] | None, typer.Option("-f", "--filename", metavar="NEW_CRDS", help="The new CRDs; repeatable.")
    ] = None,
    backup: Backup = None,
    allow_pruning: AllowPruning = False,
    endpoints: Annotated[
        list[str] | None, typer.Option("--endpoint", metavar="URL", help="A client URL of etcd; repeatable.")
    ] = None,
    cacert: Authority = None,
    cert: Certificate = None,
    key: Key = None,
    source: Annotated[
        Path | None, typer.Option(metavar="API_CHECKOUT", help="Predict the target's APIs from k8s.io/api.")
    ] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    style: FormatOption = Format.TEXT,
) -> None:
    """Check a live cluster against a release, and list the steps to it. Changes nothing."""
    from .. import upgrade
    from . import upgrade_reports

    etcd = upgrade.EtcdAccess(endpoints or (), cacert, cert, key) if endpoints or cacert or cert or key else None
    made = upgrade.plan(
        Path.cwd(),
        target=target,
        crds=files or (),
        backup=backup,
        allow_pruning=allow_pruning,
        etcd=etcd,
        source=source,
        kubeconfig=kubeconfig,
        context=context,
    )
    upgrade_reports.plan(made, style)
