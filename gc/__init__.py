"""A garbage collector for logical clusters: it deletes objects whose owners are gone, and finishes cascades.

Each folder imports only from those below it here.

- `runtime` is the process, and `inspect` is `explain`, `graph` and `impact`.
- `watching` lists and watches resources, and resyncs when the APIs change.
- `reconcile` holds each cluster's state, and the jobs that act on it.
- `trash` saves objects before they are deleted, and restores them.
- `server` makes the live reads and the guarded writes.
- `model` holds the objects and the deletion rules, and does no I/O.
"""

from .commands import explain, graph, impact, list_trash, manifests, once, restore, resume, run
from .deployment import DeploymentOptions
from .inspect.results import (
    ExplainResult,
    GraphResult,
    ImpactResult,
    InspectedObject,
    InspectedOwner,
    ObjectExplanation,
    ObjectVerdict,
)
from .journal import LogSink, Notice, ObjectChange
from .model.location import Location
from .model.objects import ObjectKey, OwnerState
from .model.rules import PropagationPolicy
from .runtime.once import SweepResult
from .runtime.resume import ResumeResult
from .settings import LeaderElection, Settings, ShardAccess, TrashSettings
from .trash.results import RestoredObject, RestoreResult, SavedObject, TrashListing

__all__ = [
    "DeploymentOptions",
    "ExplainResult",
    "GraphResult",
    "ImpactResult",
    "InspectedObject",
    "InspectedOwner",
    "LeaderElection",
    "Location",
    "LogSink",
    "Notice",
    "ObjectChange",
    "ObjectExplanation",
    "ObjectKey",
    "ObjectVerdict",
    "OwnerState",
    "PropagationPolicy",
    "RestoreResult",
    "RestoredObject",
    "ResumeResult",
    "SavedObject",
    "Settings",
    "ShardAccess",
    "SweepResult",
    "TrashListing",
    "TrashSettings",
    "explain",
    "graph",
    "impact",
    "list_trash",
    "manifests",
    "once",
    "restore",
    "resume",
    "run",
]
