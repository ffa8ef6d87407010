"""The wording of the errors and notices of the collector's process."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

CANNOT_LISTEN = ErrorTemplate(
    "gc-cannot-listen", "cannot listen on {host}:{port}: {reason}", "Give another address with --listen."
)
_SHARDS_HINT = "See `kubectl get shards` in root."
NO_SHARDS = ErrorTemplate("gc-no-shards", "kcp has no shard", _SHARDS_HINT)
SHARD_NOT_FOUND = ErrorTemplate("gc-shard-not-found", "kcp has no shard {names:all}", _SHARDS_HINT)
WILDCARD_REFUSED = ErrorTemplate(
    "gc-wildcard-refused",
    "{cause}",
    "--all-clusters needs a kcp shard's own URL and a user in system:masters, such as `shard-base` has.",
)

# Notices.
LISTENING = NoteTemplate("gc-listening", "It serves /metrics, /healthz and /readyz.")
STOPPED = NoteTemplate("gc-stopped", "Stopped on a signal.")
ONE_SHARD = NoteTemplate("gc-one-shard", "No other shard can be discovered: {cause}")
SHARD_LEFT = NoteTemplate("gc-shard-left", "kcp no longer lists a shard there.")
LEADING = NoteTemplate("gc-leading", "{identity} holds the lease.")
LEASE_LOST = NoteTemplate("gc-lease-lost", "Collection stops here until it is won again.")

# Problems.
SHARDS_UNLISTED = NoteTemplate("gc-shards-unlisted", "{cause}")
LEASE_FAILED = NoteTemplate("gc-lease-failed", "{cause}")
LEASE_TIMED_OUT = NoteTemplate("gc-lease-timed-out", "no answer in time")
SWEEP_INTERRUPTED = NoteTemplate("gc-sweep-interrupted", "A signal stopped the sweep. Run it again.")
SWEEP_TIMED_OUT = NoteTemplate("gc-sweep-timed-out", "The sweep took over {seconds:g} s. Run it again.")
EVENT_MISSING = NoteTemplate(
    "gc-event-missing", "Its change was not reported back, so what follows from it is not done."
)
STILL_WAITING = NoteTemplate("gc-still-waiting", "Its foreground deletion waits for {blocker}.")
STILL_WAITING_FOR_MANY = NoteTemplate(
    "gc-still-waiting-for-many", "Its foreground deletion waits for {blocker} and {others} more."
)

# Why /readyz fails.
NOT_READY_STARTING = NoteTemplate("gc-not-ready-starting", "starting")
NOT_READY_LISTING = NoteTemplate("gc-not-ready-listing", "{server}: not listed yet")
NOT_READY_LEASE = NoteTemplate("gc-not-ready-lease", "a lease has not been read yet")
NOT_READY_UNREACHABLE = NoteTemplate("gc-not-ready-unreachable", "{cause}")
