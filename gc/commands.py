"""The collector's commands as functions.

Each one that reaches a cluster runs an event loop of its own, and so cannot be called from a running one. The loop is
uvloop's, whose TLS costs a fraction of asyncio's own.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import uvloop

from ..kube.client import connect
from ..kube.kubeconfig import Access, find_access
from . import messages
from .deployment import DeploymentOptions, render_manifests
from .inspect.results import ExplainResult, GraphResult
from .journal import LogSink
from .runtime.forever import collect_until_stopped
from .runtime.once import SweepResult, sweep
from .runtime.process import raise_open_file_limit, tune_python_gc
from .runtime.targets import named_clusters
from .server.api import ClusterApi
from .server.discovery import discover_kinds
from .settings import LeaderElection, Settings

# The rest of `inspect` is imported only where it is used, so that a running collector does not hold networkx in memory.
if TYPE_CHECKING:
    from .inspect.snapshot import OwnershipSnapshot

T = TypeVar("T")


def run(
    settings: Settings,
    *,
    log: LogSink,
    election: LeaderElection | None = None,
    listen: tuple[str, int] | None = None,
) -> None:
    """Collect garbage until SIGTERM or SIGINT. Call it on the main thread, since no other gets signals.

    `log` gets each change and each notice as it happens. With an `election`, a shard or cluster is served only while
    its Lease is held. `listen` is the host and the port for /metrics, /healthz and /readyz. By default that is
    127.0.0.1:9380, or a free port on loopback if that one is taken.

    It changes two things in the process for good: it raises the soft limit on open files to the hard limit, because
    each watch keeps a connection, and it freezes Python's own garbage collector and makes it run less often.

    Raise a KforkError if the arguments or the kubeconfig are wrong, or if no server answers at the start. Later
    failures are logged and retried.
    """
    if election and settings.dry_run:
        raise messages.DRY_RUN_WITH_ELECTION()
    access = find_access(settings.kubeconfig, settings.context)
    if election and not election.namespace:
        election = replace(election, namespace=access.namespace)
    raise_open_file_limit()
    tune_python_gc()
    uvloop.run(collect_until_stopped(access, settings, log, election, listen))


def once(settings: Settings, *, log: LogSink | None = None, timeout: float = 600) -> SweepResult:
    """Collect garbage until nothing more can be done, cascades included. Return the changes and what is left.

    `log` gets each change and each notice as it happens. After `timeout` seconds, or on the main thread after SIGTERM
    or SIGINT, it stops early with the finding `unfinished`.

    It raises the process's soft limit on open files to the hard limit, because each watch keeps a connection, and
    leaves it there.

    Raise a KforkError if the settings or the kubeconfig are wrong, or if no server answers at the start. Later
    failures are findings.
    """
    access = find_access(settings.kubeconfig, settings.context)
    raise_open_file_limit()
    return uvloop.run(sweep(access, settings, log, timeout))


def explain(settings: Settings, name: str, *, namespace: str | None = None) -> ExplainResult:
    """Say why an object is still there, or what its deletion waits for. Nothing is changed.

    `name` is KIND/NAME, as for kubectl, and `namespace` defaults to that of the context. The object is looked for in
    the first of `settings.clusters`, or else in the cluster that the kubeconfig points at.

    Raise a KforkError if the object does not exist or cannot be read. A kind that cannot be listed is a finding.
    """
    from .inspect.explain import explain_object

    access = find_access(settings.kubeconfig, settings.context)
    return _inspect(access, settings, lambda snapshot: explain_object(snapshot, name, namespace or access.namespace))


def graph(settings: Settings, name: str | None = None, *, namespace: str | None = None) -> GraphResult:
    """Return the objects that own or are owned, each with its owners. Nothing is changed.

    With a `name`, which is KIND/NAME as for kubectl, return only that object and all above and below it. `namespace`
    then defaults to that of the context, and otherwise to all. The cluster is chosen as for `explain`.

    Raise a KforkError if the object or the namespace does not exist, or if the server cannot be reached. A kind that
    cannot be listed is a finding.
    """
    from .inspect.graph import graph_around_object, graph_of_namespace

    access = find_access(settings.kubeconfig, settings.context)
    if name is None:
        return _inspect(access, settings, lambda snapshot: graph_of_namespace(snapshot, namespace or ""))
    object_namespace = namespace or access.namespace
    return _inspect(access, settings, lambda snapshot: graph_around_object(snapshot, name, object_namespace))


def manifests(settings: Settings, deployment: DeploymentOptions | None = None) -> str:
    """Return the YAML of a Deployment that runs the collector with these settings, and of the RBAC that it needs.

    `settings.kubeconfig` is not used: the pods get their own account, or `deployment.kubeconfig_secret`.

    Raise a KforkError if a name is not a DNS label, or if logical clusters are asked for without that Secret.
    """
    return render_manifests(deployment or DeploymentOptions(), settings)


def _inspect(access: Access, settings: Settings, query: "Callable[[OwnershipSnapshot], Awaitable[T]]") -> T:
    """Connect to one cluster, discover its kinds, and run a query on an empty snapshot of it."""
    from .inspect.snapshot import OwnershipSnapshot

    async def connect_and_query() -> T:
        async with connect(access) as client:
            target = named_clusters(client, settings)[0]
            kinds = await discover_kinds(target.client, ignore=settings.ignore)
            return await query(OwnershipSnapshot(target.name, ClusterApi(target.client), kinds))

    return uvloop.run(connect_and_query())
