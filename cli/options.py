"""The options that the commands of several jobs share."""

from pathlib import Path
from typing import Annotated

import typer

Kubeconfig = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Kubeconfig to use. Default: KUBECONFIG, ~/.kube/config, or the pod's service account."
    ),
]
Context = Annotated[
    str | None, typer.Option(metavar="NAME", help="Kubeconfig context to use. Default: the current context.")
]
OneCluster = Annotated[
    str | None, typer.Option("--cluster", metavar="NAME", help="Logical cluster of kcp to use, such as root:org.")
]
Clusters = Annotated[
    list[str] | None,
    typer.Option(
        "--cluster",
        metavar="NAME",
        help="Logical cluster of kcp to work on; repeatable. Default: the one that the kubeconfig points at.",
    ),
]
AllClusters = Annotated[
    bool, typer.Option("--all-clusters", help="Work on every logical cluster of every shard. Needs operator access.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")]
