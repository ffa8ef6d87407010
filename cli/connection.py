"""The options of commands that reach a cluster."""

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
