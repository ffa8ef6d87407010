"""The jobs that a cluster can have in the queue.

A job holds only a key, and reads the state when it runs. Equal jobs coalesce, so a burst of events costs one run.
"""

from msgspec import Struct

from ...kube.concurrency import MAX_CONCURRENCY
from ..model.objects import ObjectKey, OwnerAddress


class _SingleRequestJob(Struct, frozen=True, gc=False):
    """A job that counts as one request at a time."""

    @property
    def weight(self) -> int:
        """How many requests it makes at once."""
        return 1


class ReconcileObject(_SingleRequestJob, frozen=True, gc=False):
    """The job that checks one object's owners, or takes its own deletion a step further."""

    key: ObjectKey
    # How many of the cluster's API changes must be resynced before the object's foreground finalizer may go. None is
    # all so far. A deferred job keeps its number, so that a steady stream of API changes cannot defer it forever.
    api_changes: int | None = None

    @property
    def lane(self) -> str:
        """The object's resource, since a broken webhook hangs all writes to one resource."""
        return self.key[0]


class ReadOwner(_SingleRequestJob, frozen=True):
    """The job that reads an owner from the server, once for all its dependents."""

    address: OwnerAddress

    @property
    def lane(self) -> str:
        """One lane for the reads of each resource, apart from its writes."""
        return f"owners of {self.address.resource.name}"


class FinishOrphanDeletions(Struct, frozen=True, gc=False):
    """The job that finishes all the orphan deletions of one namespace together."""

    # Empty for cluster-scoped owners.
    namespace: str

    @property
    def lane(self) -> str:
        """One lane for all orphan deletions."""
        return "orphan deletions"

    @property
    def weight(self) -> int:
        """How many lists or patches it sends at once."""
        return MAX_CONCURRENCY


class Resync(_SingleRequestJob, frozen=True):
    """The job that discovers the cluster's APIs, and starts and stops watches to match."""

    @property
    def lane(self) -> str:
        """A lane of its own."""
        return "resync"


class CheckBrake(_SingleRequestJob, frozen=True):
    """The job that finds out whether the cluster's deletions are held, and whether a person has let them go on."""

    @property
    def lane(self) -> str:
        """A lane of its own."""
        return "brake"


ClusterJob = ReconcileObject | ReadOwner | FinishOrphanDeletions | Resync | CheckBrake
