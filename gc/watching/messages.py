"""The wording of what the watches and the resyncs report."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

IGNORE_UNKNOWN = ErrorTemplate(
    "gc-ignore-unknown", "--ignore: no resource or group is called `{name}`", "Give a custom one as PLURAL.GROUP."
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
VERSION_GOING_AWAY = NoteTemplate("gc-version-going-away", "{notice}")
