"""A garbage collector for logical clusters: it deletes objects whose owners are gone, and finishes cascades.

Each folder imports only from those below it here.

- `runtime` is the process, and `inspect` is `explain` and `graph`.
- `watching` lists and watches resources, and resyncs when the APIs change.
- `reconcile` holds each cluster's state, and the jobs that act on it.
- `server` makes the live reads and the guarded writes.
- `model` holds the objects and the deletion rules, and does no I/O.
"""

from .commands import explain, graph, manifests, once, run
from .deployment import DeploymentOptions
from .inspect.results import (
    ExplainResult,
    GraphResult,
    InspectedObject,
    InspectedOwner,
    ObjectExplanation,
    ObjectVerdict,
)
from .journal import LogSink, Notice, ObjectChange
from .model.objects import ObjectKey, OwnerState
from .runtime.once import SweepResult
from .settings import LeaderElection, Settings

__all__ = [
    "DeploymentOptions",
    "ExplainResult",
    "GraphResult",
    "InspectedObject",
    "InspectedOwner",
    "LeaderElection",
    "LogSink",
    "Notice",
    "ObjectChange",
    "ObjectExplanation",
    "ObjectKey",
    "ObjectVerdict",
    "OwnerState",
    "Settings",
    "SweepResult",
    "explain",
    "graph",
    "manifests",
    "once",
    "run",
]
