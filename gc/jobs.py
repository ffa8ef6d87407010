"""What a cluster can have queued. A job holds only a key; the state is read when it runs."""

from msgspec import Struct

from ..kube.concurrency import AT_ONCE
from .model import Key, Owner


class _Job(Struct, frozen=True, gc=False):
    @property
    def weight(self) -> int:
        return 1


class Examine(_Job, frozen=True, gc=False):
    """Judge one object by its owners, or take its foreground deletion further."""

    key: Key
    # How many changes to the cluster's APIs must be resynced before its finalizer may go. None is all so far.
    after: int | None = None

    @property
    def lane(self) -> str:
        return self.key[0]


class Confirm(_Job, frozen=True):
    """Read an owner live, once for all its dependents."""

    owner: Owner

    @property
    def lane(self) -> str:
        return f"owners of {self.owner.resource.name}"


class Orphan(_Job, frozen=True):
    """Finish the orphan deletions of one namespace, or of cluster-scoped owners, together."""

    namespace: str

    @property
    def lane(self) -> str:
        return "orphan deletions"

    @property
    def weight(self) -> int:
        return AT_ONCE


class Resync(_Job, frozen=True):
    """Discover the cluster's APIs, and bring the watches in line."""

    @property
    def lane(self) -> str:
        return "its resync"


Job = Examine | Confirm | Orphan | Resync
