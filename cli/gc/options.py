"""The options that several `kfork gc` commands share, and the settings that they make."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .. import values
from . import messages

if TYPE_CHECKING:
    from ...gc import Settings, ShardAccess, TrashSettings

RESYNC_PERIOD = "30s"
QPS = 200
WORKERS = 32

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
ShardKubeconfigs = Annotated[
    list[str] | None,
    typer.Option(
        "--shard-kubeconfig",
        metavar="NAME=FILE",
        help="Take a shard's address and credentials from this kubeconfig. Repeatable.",
    ),
]
ShardContexts = Annotated[
    list[str] | None,
    typer.Option(
        "--shard-context", metavar="NAME=CONTEXT", help="Take them from this context. Default: --context. Repeatable."
    ),
]
OnlyNamespace = Annotated[
    str | None,
    typer.Option("--namespace", "-n", metavar="NAME", help="Collect only in this namespace. Default: everywhere."),
]
Only = Annotated[
    list[str] | None,
    typer.Option(metavar="RESOURCE", help="List and collect only this kind, or this whole group. Repeatable."),
]
Recursive = Annotated[bool, typer.Option("--recursive", help="Also serve every workspace below, new ones too.")]
Trash = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Save each object here before deleting it, for `gc restore`.")
]
TrashMaxAge = Annotated[
    str | None, typer.Option(metavar="TIME", help="How long the trash keeps an object. Default: 7d.")
]
TrashMaxSize = Annotated[str | None, typer.Option(metavar="SIZE", help="How much the trash holds. Default: 1Gi.")]
MaxDeletions = Annotated[
    int | None,
    typer.Option(metavar="N", help="After N deletions in a minute, hold that cluster's deletions until `gc resume`."),
]
RecordEvents = Annotated[
    bool, typer.Option("--record-events", help="Record each deletion as an Event in the object's namespace.")
]
ObjectName = Annotated[
    str, typer.Argument(metavar="KIND/NAME", help="The object, named as for kubectl, such as deploy/web.")
]
ObjectNamespace = Annotated[
    str | None,
    typer.Option("--namespace", "-n", metavar="NAME", help="Namespace of the object. Default: the context's."),
]


def settings_of(options: Mapping[str, Any]) -> "Settings":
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
        shard_access=_shard_access(options),
        recursive=options.get("recursive", False),
        namespace=options.get("only_namespace"),
        only=tuple(options.get("only") or ()),
        ignore=tuple(options.get("ignore") or ()),
        dry_run=options.get("dry_run", False),
        trash=_trash(options),
        max_deletions=options.get("max_deletions"),
        record_events=options.get("record_events", False),
        resync_period=values.seconds("--resync-period", options.get("resync_period", RESYNC_PERIOD)),
        qps=options.get("qps", QPS),
        workers=options.get("workers", WORKERS),
    )


def _shard_access(options: Mapping[str, Any]) -> "tuple[ShardAccess, ...]":
    from ... import gc

    files = values.assignments("--shard-kubeconfig", options.get("shard_kubeconfigs") or ())
    contexts = values.assignments("--shard-context", options.get("shard_contexts") or ())
    return tuple(
        # A shell leaves a tilde after `=` as it is.
        gc.ShardAccess(
            shard=name, kubeconfig=Path(files[name]).expanduser() if name in files else None, context=contexts.get(name)
        )
        for name in files | contexts
    )


def trash_folder(value: str) -> Path:
    """Return the folder of --trash. An empty value, as from a variable that is not set, is not the current folder."""
    if not value:
        raise messages.TRASH_EMPTY()
    return Path(value)


def _trash(options: Mapping[str, Any]) -> "TrashSettings | None":
    from ... import gc

    folder, age, size = (options.get(name) for name in ("trash", "trash_max_age", "trash_max_size"))
    if folder is None:
        if age is not None or size is not None:
            raise messages.TRASH_LIMIT_WITHOUT_TRASH()
        return None
    return gc.TrashSettings(
        folder=trash_folder(folder),
        max_age=gc.TrashSettings.max_age if age is None else values.seconds("--trash-max-age", age),
        max_bytes=gc.TrashSettings.max_bytes if size is None else values.size("--trash-max-size", size),
    )
