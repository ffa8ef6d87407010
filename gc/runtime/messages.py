"""The wording of the errors and notices of the collector's process."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

CANNOT_LISTEN = ErrorTemplate(
    "gc-cannot-listen", "cannot listen on {host}:{port}: {reason}", "Give another address with --listen."
)
SHARD_NOT_FOUND = ErrorTemplate(
    "gc-shard-not-found", "kcp has no shard {names:all}", "See `kubectl get shards` in root."
)
SHARDS_NOT_FOUND = ErrorTemplate(
    "gc-shards-unlisted",
    "the shards can't be listed in root: {cause}",
    "To do without root, point the kubeconfig at the shard itself, or use --shard-kubeconfig NAME=FILE.",
)
NO_SUCH_NAMESPACE = ErrorTemplate("gc-no-such-namespace", "there is no namespace {namespace}", "Check --namespace.")
RECURSIVE_WITHOUT_WORKSPACE = ErrorTemplate(
    "gc-recursive-without-workspace", "--recursive needs a workspace of kcp", "Name one with --cluster."
)
WILDCARD_REFUSED = ErrorTemplate(
    "gc-wildcard-refused",
    "{cause}",
    "--all-clusters needs a kcp shard's own URL and a user in system:masters, such as `shard-base` has."
    " --shard-kubeconfig {shard}=FILE gives a shard credentials of its own.",
)

# Notices.
LISTENING = NoteTemplate("gc-listening", "It serves /metrics, /healthz and /readyz.")
STOPPED = NoteTemplate("gc-stopped", "Stopped on a signal.")
ONE_SHARD = NoteTemplate("gc-one-shard", "No other shard can be discovered: {cause}")
SHARD_LEFT = NoteTemplate("gc-shard-left", "kcp no longer lists a shard there.")
WORKSPACE_LEFT = NoteTemplate("gc-workspace-left", "Its workspace is gone.")
RELOCATED = NoteTemplate("gc-relocated", "It was made again or has moved, and is watched anew. It was {was}.")
LEADING = NoteTemplate("gc-leading", "{identity} holds the lease.")
LEASE_LOST = NoteTemplate("gc-lease-lost", "Collection stops here until it is won again.")

# Problems.
SHARDS_UNLISTED = NoteTemplate("gc-shards-unlisted", "{cause}")
CLUSTER_MISSING = NoteTemplate("gc-cluster-missing", "Nothing is collected, since {cause}. {hint}")
WORKSPACES_UNLISTED = NoteTemplate("gc-workspaces-unlisted", "Those below it may be missed: {cause}")
TRASH_FAILED = NoteTemplate("gc-trash-failed", "{cause}")
DELETION_HELD = NoteTemplate("gc-deletion-held", "It is garbage, but the brake holds its deletion.")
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
NOT_READY = NoteTemplate("gc-not-ready", "{where}: {why}")
NOT_READY_STARTING = NoteTemplate("gc-not-ready-starting", "starting")
NOT_READY_LISTING = NoteTemplate("gc-not-ready-listing", "not listed yet")
NOT_READY_KINDS = NoteTemplate(
    "gc-not-ready-kinds",
    "{failing} of {watched} kinds can't be watched. If that is as meant, name the others with --namespace or --only.",
)
