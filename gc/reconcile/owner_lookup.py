"""Finding out the state of an owner. The graph can show that an owner lives; only the server, that it is gone."""

from ...kube.discovery import discover_version
from ...kube.metadata import OwnerReference
from ...kube.workqueue import JobResult, JobStatus, RequeueAfter
from ..model.kinds import ServedKinds
from ..model.objects import LIVING_STATES, ObjectNode, OwnerAddress, OwnerLookup, OwnerState, may_be_custom, owner_found
from ..server.owner_read import read_owner
from . import messages
from .cluster_state import ClusterState
from .jobs import ReadOwner

# An owner that no watch shows is read again this often, or less often if a cluster has many of them.
_MIN_POLL_SECONDS = 30
_MAX_POLLS_PER_SECOND = 10

_DELETED_WITH_KIND = OwnerLookup(OwnerState.ABSENT, messages.OWNER_DELETED_WITH_KIND())


def look_up_owner(
    cluster: ClusterState, kinds: ServedKinds, dependent: ObjectNode, reference: OwnerReference
) -> OwnerLookup | None:
    """Return the state of an owner, as far as it is known without a request.

    If it takes a live read, queue one and return None. That read queues the dependent again.
    """
    watched = cluster.graph.find_owner(reference, dependent.namespace)
    if watched and watched.state in LIVING_STATES:
        return owner_found(watched)
    located = kinds.locate_owner(reference, dependent.namespace)
    if isinstance(located, OwnerLookup):
        deleted = cluster.deleted_object(reference.uid)
        if located.state is OwnerState.UNKNOWN and deleted and deleted.is_named_by(reference, dependent.namespace):
            return _DELETED_WITH_KIND
        return located
    lookup = cluster.cached_owner_read(located)
    if lookup is None:
        job = ReadOwner(located)
        if not cluster.is_due(job):
            cluster.enqueue(job)
    return lookup


async def refresh_owner(cluster: ClusterState, kinds: ServedKinds, address: OwnerAddress) -> JobResult:
    """Run a `ReadOwner` job: read an owner live, cache its state, and queue its dependents if that is news.

    Return DONE if the owner is absent or a watch will report its next change. Return RETRY after a transient failure,
    or while the graph and the server disagree. Otherwise return `RequeueAfter`, to poll an owner that no watch shows.
    """
    if not cluster.graph.has_dependents(address.uid):
        return JobStatus.DONE
    watched_before = _watched_state(cluster, address)
    if address.resource not in kinds.resources or watched_before in LIVING_STATES:
        # The kinds or the graph have changed since the job was queued, so the dependents must look again.
        cluster.queue_dependents(address.uid)
        return JobStatus.DONE
    lookup = await look_up_owner_live(cluster, address)
    cluster.record_owner_read(address, lookup)
    watched_after = _watched_state(cluster, address)
    if lookup.state is OwnerState.ABSENT or lookup.state is watched_after:
        return JobStatus.DONE
    if lookup.transient or watched_before is not None or watched_after is not None:
        return JobStatus.RETRY
    return RequeueAfter(max(_MIN_POLL_SECONDS, cluster.cached_owner_count / _MAX_POLLS_PER_SECOND))


async def look_up_owner_live(cluster: ClusterState, address: OwnerAddress) -> OwnerLookup:
    """Read an owner from the server, and return its state.

    A CRD can be made again under another plural, and a 404 from the old plural then says nothing about the kind. So a
    custom owner whose deletion was not seen counts as absent only if discovery still shows its resource.
    """
    lookup, _ = await read_owner(cluster.api, address)
    resource = address.resource
    if (
        lookup.state is not OwnerState.ABSENT
        or not may_be_custom(resource.group)
        or cluster.deleted_object(address.uid)
    ):
        return lookup
    discovery = await discover_version(cluster.api.client, resource.api_version)
    if resource in discovery.resources:
        return lookup
    return OwnerLookup(OwnerState.UNREADABLE, messages.OWNER_API_UNCONFIRMED(), transient=True)


def _watched_state(cluster: ClusterState, address: OwnerAddress) -> OwnerState | None:
    """Return the owner's state as the graph shows it, or None if the graph does not have it at this address."""
    node = cluster.graph.get((address.resource.name, address.uid))
    if node and node.namespace == address.namespace and node.name == address.name:
        return node.state
    return None
