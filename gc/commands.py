"""The collector's commands as functions.

Each one that reaches a cluster runs an event loop of its own, and so cannot be called from a running one.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, get_args

from . import messages
from .deployment import DeploymentOptions, render_manifests
from .inspect.results import ExplainResult, GraphResult, ImpactResult
from .journal import LogSink
from .model.rules import PropagationPolicy
from .runtime.forever import collect_until_stopped
from .runtime.once import SweepResult, sweep
from .runtime.process import raise_open_file_limit, run_event_loop, tune_python_gc
from .runtime.resume import ResumeResult, resume_deletions
from .runtime.targets import named_clusters
from .server.connections import Accesses, Connections
from .server.locating import locate
from .settings import LeaderElection, Settings
from .trash.results import RestoreResult, TrashListing

# The rest of `inspect` and `trash` is imported where it is used, so that a running collector does not hold networkx.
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
    accesses = Accesses.of(settings)
    if election and not election.namespace:
        election = replace(election, namespace=accesses.main.namespace)
    raise_open_file_limit()
    tune_python_gc()
    run_event_loop(collect_until_stopped(accesses, settings, log, election, listen))


def once(settings: Settings, *, log: LogSink | None = None, timeout: float = 600) -> SweepResult:
    """Collect garbage until nothing more can be done, cascades included. Return the changes and what is left.

    `log` gets each change and each notice as it happens. After `timeout` seconds, or on the main thread after SIGTERM
    or SIGINT, it stops early with the finding `unfinished`.

    It raises the process's soft limit on open files to the hard limit, because each watch keeps a connection, and
    leaves it there.

    Raise a KforkError if the settings or the kubeconfig are wrong, or if no server answers at the start. Later
    failures are findings.
    """
    accesses = Accesses.of(settings)
    raise_open_file_limit()
    return run_event_loop(sweep(accesses, settings, log, timeout))


def explain(settings: Settings, name: str, *, namespace: str | None = None) -> ExplainResult:
    """Say why an object is still there, or what its deletion waits for. Nothing is changed.

    `name` is KIND/NAME, as for kubectl, and `namespace` defaults to that of the context. The object is looked for in
    the first of `settings.clusters`, or else in the cluster that the kubeconfig points at.

    Raise a KforkError if the object does not exist or cannot be read. A kind that cannot be listed is a finding.
    """
    from .inspect.explain import explain_object

    accesses = Accesses.of(settings)
    return _inspect(
        accesses, settings, lambda snapshot: explain_object(snapshot, name, namespace or accesses.main.namespace)
    )


def graph(settings: Settings, name: str | None = None, *, namespace: str | None = None) -> GraphResult:
    """Return the objects that own or are owned, each with its owners. Nothing is changed.

    With a `name`, which is KIND/NAME as for kubectl, return only that object and all above and below it. `namespace`
    then defaults to that of the context, and otherwise to all. The cluster is chosen as for `explain`.

    Raise a KforkError if the object or the namespace does not exist, or if the server cannot be reached. A kind that
    cannot be listed is a finding.
    """
    from .inspect.graph import graph_around_object, graph_of_namespace

    accesses = Accesses.of(settings)
    if name is None:
        return _inspect(accesses, settings, lambda snapshot: graph_of_namespace(snapshot, namespace or ""))
    object_namespace = namespace or accesses.main.namespace
    return _inspect(accesses, settings, lambda snapshot: graph_around_object(snapshot, name, object_namespace))


def impact(
    settings: Settings, name: str, *, namespace: str | None = None, policy: PropagationPolicy = "Background"
) -> ImpactResult:
    """Predict what deleting an object with a propagation policy would take with it. Nothing is changed.

    `name`, `namespace` and the cluster are as for `explain`, and so are the errors and the findings.
    """
    from .inspect.impact import impact_of

    if policy not in get_args(PropagationPolicy):
        raise messages.INVALID_POLICY(policy=policy)
    accesses = Accesses.of(settings)
    object_namespace = namespace or accesses.main.namespace
    return _inspect(accesses, settings, lambda snapshot: impact_of(snapshot, name, object_namespace, policy))


def list_trash(folder: Path, *, cluster: str | None = None, namespace: str | None = None) -> TrashListing:
    """Return what a trash holds, or only what came from one cluster or namespace. No server is asked.

    `cluster` is an id, a path or a URL. Raise a KforkError if the folder cannot be read. A bad file is a finding.
    """
    from .trash.commands import list_saved

    return list_saved(folder, cluster, namespace)


def restore(
    settings: Settings,
    folder: Path,
    name: str | None,
    *,
    namespace: str | None = None,
    uid: str | None = None,
    source: str | None = None,
) -> RestoreResult:
    """Bring the object KIND/NAME back from a trash, with all that it owned or held. No object is overwritten.

    `namespace` and the cluster are as for `explain`. Of several objects of that name, `uid` chooses one; the default is
    the latest. With None for a name, all that the trash has of the cluster is restored, or all of one `namespace`.
    `source` is the id, path or URL of another cluster whose objects to take. `settings.dry_run` writes nothing.

    Raise a KforkError if the trash has no such object, or the server cannot be reached. An object that does not come
    back is a finding.
    """
    from .trash.commands import restore_saved

    if uid and name is None:
        raise messages.UID_WITHOUT_NAME()
    accesses = Accesses.of(settings)
    chosen = namespace or (None if name is None else accesses.main.namespace)

    async def locate_and_restore(connections: Connections, cluster: str) -> RestoreResult:
        address = await locate(connections, cluster)
        return await restore_saved(
            address, settings.scope, folder, name, namespace=chosen, uid=uid, source=source, dry_run=settings.dry_run
        )

    return _with_one_cluster(accesses, settings, locate_and_restore)


def resume(settings: Settings) -> ResumeResult:
    """Let the deletions go on that the brake holds in one cluster, which is chosen as for `explain`.

    `settings.namespace` must be that of the collector. `settings.dry_run` only finds out whether they are held.

    Raise a KforkError if the brake's Lease cannot be read or written.
    """

    async def locate_and_resume(connections: Connections, cluster: str) -> ResumeResult:
        return await resume_deletions(await locate(connections, cluster), settings)

    return _with_one_cluster(Accesses.of(settings), settings, locate_and_resume)


def manifests(settings: Settings, deployment: DeploymentOptions | None = None) -> str:
    """Return the YAML of a Deployment that runs the collector with these settings, and of the RBAC that it needs.

    `settings.kubeconfig` is not used: the pods get their own account, or `deployment.kubeconfig_secret`.

    Raise a KforkError if a name is not a DNS label, or if logical clusters are asked for without that Secret.
    """
    return render_manifests(deployment or DeploymentOptions(), settings)


def _inspect(accesses: Accesses, settings: Settings, query: "Callable[[OwnershipSnapshot], Awaitable[T]]") -> T:
    """Run a query on an empty snapshot of one cluster."""
    from .inspect.snapshot import OwnershipSnapshot

    async def discover_and_query(connections: Connections, cluster: str) -> T:
        return await query(await OwnershipSnapshot.of(connections, cluster, settings.scope._replace(namespace="")))

    return _with_one_cluster(accesses, settings, discover_and_query)


def _with_one_cluster(accesses: Accesses, settings: Settings, action: Callable[[Connections, str], Awaitable[T]]) -> T:
    """Connect, and run an action with the name of the first cluster of the settings, or of the kubeconfig's."""

    async def connect_and_act() -> T:
        async with accesses.connect() as connections:
            return await action(connections, named_clusters(connections.main, settings)[0].name)

    return run_event_loop(connect_and_act())
