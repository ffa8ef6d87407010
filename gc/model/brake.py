"""The brake of one cluster: which deletions it lets through, given the time. `reconcile.braking` keeps it stored."""

from collections import deque
from enum import Enum, auto

from .objects import ObjectKey

WINDOW_SECONDS = 60
# A pause this long ends the burst that a person has allowed.
_PAUSE_SECONDS = 5


class BrakeState(Enum):
    """What a brake does with the next deletion."""

    # It waits, because an earlier collector may have left the cluster held.
    UNREAD = auto()
    # It goes through, unless it is one too many. That one puts the brake on.
    ARMED = auto()
    # It waits for a person.
    HOLDING = auto()
    # It goes through, because a person has allowed the burst. The brake is armed again once that is over.
    LIFTED = auto()


class Brake:
    """Counts a cluster's deletions, and holds them all from the first that passes the limit for a minute."""

    __slots__ = ("_lifted_at", "_times", "is_stored", "limit", "reported_at", "state", "waiting")

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.state = BrakeState.UNREAD
        # The objects whose deletion waits, as an ordered set.
        self.waiting: dict[ObjectKey, None] = {}
        # Whether the cluster's Lease records this hold, and when the hold was last logged.
        self.is_stored = False
        self.reported_at: float | None = None
        # Of the latest deletions. It is made at the first, since most of a shard's clusters have none.
        self._times: deque[float] | None = None
        self._lifted_at = 0.0

    def admit(self, key: ObjectKey, now: float) -> bool:
        """Return whether an object may be deleted now, and count that. Otherwise it joins those that wait."""
        if (
            self.state is BrakeState.LIFTED
            and now > (self._times[-1] if self._times else self._lifted_at) + _PAUSE_SECONDS
        ):
            self.state, self._times = BrakeState.ARMED, None
        if self._times is None:
            self._times = deque(maxlen=self.limit)
        is_at_limit = len(self._times) == self.limit and self._times[0] > now - WINDOW_SECONDS
        if self.state is BrakeState.LIFTED and not is_at_limit and now > self._lifted_at + WINDOW_SECONDS:
            self.state = BrakeState.ARMED
        if self.state is BrakeState.ARMED and is_at_limit:
            self.state = BrakeState.HOLDING
        if self.state in (BrakeState.UNREAD, BrakeState.HOLDING):
            self.waiting[key] = None
            return False
        self._times.append(now)
        return True

    def refund(self) -> None:
        """Stop counting an admitted deletion, which is known not to have happened."""
        if self._times:
            self._times.pop()

    def release(self, now: float, *, lift: bool) -> list[ObjectKey]:
        """Arm the brake anew, or lift it for the burst under way. Return the objects that waited."""
        self.state = BrakeState.LIFTED if lift else BrakeState.ARMED
        self._lifted_at = now
        self._times = None
        self.is_stored = False
        self.reported_at = None
        waiting, self.waiting = self.waiting, {}
        return list(waiting)
