"""The wording of what the watches and the resyncs report."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

IGNORE_UNKNOWN = ErrorTemplate(
    "gc-ignore-unknown", "--ignore: no resource or group is called `{name}`", "Give a custom one as PLURAL.GROUP."
)
ONLY_UNKNOWN = ErrorTemplate(
    "gc-only-unknown", "--only: no resource or group is called `{name}`", "Give a custom one as PLURAL.GROUP."
)

# Notices.
STARTED = NoteTemplate("gc-started", "Watching {kinds} kinds, with {objects} objects.")
WATCHING = NoteTemplate("gc-watching", "Through {api_version}.")
UNWATCHED = NoteTemplate("gc-unwatched", "It is no longer served.")
RECOVERED = NoteTemplate("gc-recovered", "It is watched again.")
IGNORE_UNMATCHED = NoteTemplate("gc-ignore-unmatched", "--ignore names nothing that is served now.")
_WILDCARD_GAP = "Another tenant gave it another kind or scope, so kcp's wildcard watch may miss this one's events."
SERVED_APART = NoteTemplate("gc-served-apart", _WILDCARD_GAP + " The cluster gets watches of its own.")

# Problems.
TOO_MANY_SERVED_APART = NoteTemplate("gc-too-many-served-apart", _WILDCARD_GAP + " Serve this cluster with --cluster.")
CLUSTER_EMPTY = NoteTemplate("gc-cluster-empty", "It holds no object at all. Check its name.")
SLOW_TO_LIST = NoteTemplate("gc-slow-to-list", "It is slow to list. The others go on.")
WATCH_FAILED = NoteTemplate("gc-watch-failed", "It is not watched for now: {cause}")
SERVER_UNREACHABLE = NoteTemplate("gc-server-unreachable", "{cause}")
CREDENTIALS_REFUSED = NoteTemplate(
    "gc-credentials-refused", "It refuses the credentials, so nothing is collected. Log in again. {cause}"
)
SHARD_REFUSED = NoteTemplate(
    "gc-shard-refused",
    "The shard refuses the credentials, so none of its clusters is collected. Give it its own with --shard-kubeconfig"
    " {shard}=FILE, or use a client certificate for system:masters that every shard trusts. {cause}",
)
MAY_NOT_DELETE = NoteTemplate(
    "gc-may-not-delete", "This user may get and delete none of the watched kinds. Ask for those rights."
)
NAMESPACE_MISSING = NoteTemplate("gc-namespace-missing", "There is no such namespace. Check --namespace.")
ONLY_UNMATCHED = NoteTemplate(
    "gc-only-unmatched", "--only names it, but it is not served, is ignored, or is cluster-scoped under --namespace."
)
ONLY_NAMESPACE = NoteTemplate(
    "gc-only-namespace",
    "Only this namespace is collected. Garbage elsewhere stays, and so does an object whose cluster-scoped owner may"
    " not be read. A new CRD, or the deletion of a cluster-scoped owner, can take 30 s to be noticed.",
)
ONLY_KINDS = NoteTemplate(
    "gc-only-kinds",
    "Only {names:all} are collected. Garbage of other kinds stays, and a foreground deletion does not wait for it."
    " An orphan deletion can't protect dependents of kinds that this user may not list.",
)
VERSION_GOING_AWAY = NoteTemplate("gc-version-going-away", "{notice}")
