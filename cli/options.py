"""The options that commands of several jobs share."""

from pathlib import Path
from typing import Annotated

import typer

Kubeconfig = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Default: KUBECONFIG, ~/.kube/config, the pod's.")
]
Context = Annotated[
    str | None, typer.Option(metavar="NAME", help="The kubeconfig's context. Default: the current one.")
]
OneCluster = Annotated[
    str | None, typer.Option("--cluster", metavar="NAME", help="A logical cluster of kcp, such as root:org.")
]
Clusters = Annotated[
    list[str] | None,
    typer.Option("--cluster", metavar="NAME", help="A logical cluster; repeatable. Default: the kubeconfig's."),
]
AllClusters = Annotated[bool, typer.Option("--all-clusters", help="Every cluster of every shard. For operators.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen, and change nothing.")]
