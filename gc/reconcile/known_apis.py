"""What a logical cluster is known to serve, and how far its watches have caught up with changes to that."""

import asyncio
import math

from ..model.kinds import ServedKinds


class KnownApis:
    """The result of a cluster's last discovery, and a count of the events that may have outdated it."""

    __slots__ = ("_changed_at", "_changes", "_kinds", "_synced_changes", "_used")

    def __init__(self) -> None:
        self._kinds: ServedKinds | None = None
        # Whether a job has needed the kinds since `expire_if_unused` last ran.
        self._used = False
        # How many events may have changed the APIs, when the last one came, and how many the last resync covered.
        self._changes = 0
        self._changed_at = -math.inf
        self._synced_changes = 0

    @property
    def kinds(self) -> ServedKinds | None:
        """What the cluster serves. None before its first resync and, on a shard, whenever it is idle."""
        return self._kinds

    def use(self) -> ServedKinds | None:
        """Return `kinds` for a job, which keeps them from expiring."""
        self._used = True
        return self._kinds

    def keep(self, kinds: ServedKinds) -> None:
        """Keep the result of a discovery for the jobs to use."""
        self._kinds = kinds

    def expire_if_unused(self) -> bool:
        """Drop the kinds, to save memory, unless a job has used them since the last call. Return whether one has."""
        was_used = self._used
        self._used = False
        if not was_used:
            self._kinds = None
        return was_used

    @property
    def changes(self) -> int:
        """The number of events so far that may have changed the cluster's APIs."""
        return self._changes

    @property
    def seconds_since_change(self) -> float:
        """The time since the last of those events. It is infinite if there was none."""
        return asyncio.get_running_loop().time() - self._changed_at

    def record_change(self) -> None:
        """Count an event that may have changed the cluster's APIs."""
        self._changes += 1
        self._changed_at = asyncio.get_running_loop().time()

    def record_resync(self, changes: int) -> None:
        """Record that the watches match a discovery that began after this many API changes."""
        self._synced_changes = changes

    def has_resynced(self, changes: int) -> bool:
        """Return whether the watches reflect this many of the changes."""
        return self._synced_changes >= changes

    @property
    def needs_resync(self) -> bool:
        """Whether there has been an API change that the watches do not reflect yet."""
        return self._synced_changes < self._changes
