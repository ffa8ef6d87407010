"""What one cluster remembers about the owners that its graph does not show as living."""

import asyncio

from ..model.graph import OwnerGraphView
from ..model.objects import ObjectNode, OwnerAddress, OwnerLookup

_REMEMBER_DELETIONS_SECONDS = 60


class OwnerCache:
    """The results of live reads of owners, and the custom objects that were seen to be deleted."""

    __slots__ = ("_deletions", "_reads")

    def __init__(self) -> None:
        # By UID, then by full address, since references with the same UID can name different places.
        self._reads: dict[str, dict[OwnerAddress, OwnerLookup]] = {}
        # By UID, with the time of the event.
        self._deletions: dict[str, tuple[ObjectNode, float]] = {}

    @property
    def read_count(self) -> int:
        """The number of UIDs for which a read is cached."""
        return len(self._reads)

    def read_uids(self) -> list[str]:
        """Return the UIDs for which a read is cached."""
        return list(self._reads)

    def get_read(self, address: OwnerAddress) -> OwnerLookup | None:
        """Return the result of the last live read of an owner, if it is still valid."""
        reads = self._reads.get(address.uid)
        return reads.get(address) if reads else None

    def put_read(self, address: OwnerAddress, lookup: OwnerLookup) -> None:
        """Cache the result of a live read."""
        self._reads.setdefault(address.uid, {})[address] = lookup

    def drop_reads(self, uid: str) -> None:
        """Forget the reads of an owner, because it has changed or nothing names it any more."""
        self._reads.pop(uid, None)

    def get_deletion(self, uid: str) -> ObjectNode | None:
        """Return the object with this UID as it was when it was deleted, if that is remembered."""
        deletion = self._deletions.get(uid)
        return deletion[0] if deletion else None

    def put_deletion(self, node: ObjectNode) -> None:
        """Remember that an object was deleted. If its kind goes next, this is the only proof left."""
        self._deletions[node.uid] = (node, asyncio.get_running_loop().time())

    def drop_deletion(self, uid: str) -> None:
        """Forget a deletion, because the object has turned up again."""
        self._deletions.pop(uid, None)

    def drop_old_deletions(self, graph: OwnerGraphView) -> None:
        """Forget the deletions that are not recent, except those of owners that an object still names."""
        oldest = asyncio.get_running_loop().time() - _REMEMBER_DELETIONS_SECONDS
        self._deletions = {
            uid: (node, deleted_at)
            for uid, (node, deleted_at) in self._deletions.items()
            if deleted_at > oldest or graph.has_dependents(uid)
        }
