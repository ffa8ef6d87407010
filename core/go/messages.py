"""The wording of the problems in reading and merging a go.mod, and in downloading a module."""

from ..errors import ErrorTemplate
from ..notes import NoteTemplate

INVALID_DIRECTIVE = NoteTemplate("go-mod-invalid-directive", "line {line} is not a valid `{verb}`")
UNCLOSED_BLOCK = NoteTemplate("go-mod-unclosed-block", "the block of line {line} is not closed")
UNCLOSED_QUOTE = NoteTemplate("go-mod-unclosed-quote", "line {line} has an open quote")

# Why a go.mod or go.work cannot be merged by directive.
MERGE_UNPARSABLE = NoteTemplate("go-mod-merge-unparsable", "{problem}")
MERGE_DUPLICATE = NoteTemplate("go-mod-merge-duplicate", "`{directive}` is there twice")
MERGE_BOTH_CHANGED = NoteTemplate("go-mod-merge-both-changed", "both sides changed `{directive}`")
MERGE_REMOVED_AND_CHANGED = NoteTemplate(
    "go-mod-merge-removed-and-changed", "one side removed `{directive}`, and the other changed it"
)
MERGE_VERSIONS_INCOMPARABLE = NoteTemplate(
    "go-mod-merge-versions-incomparable", "the versions of `{directive}` can't be compared"
)
MERGE_PATCH_LOWERS = NoteTemplate(
    "go-mod-merge-patch-lowers", "the patch lowers `{directive}`, which upstream changed too"
)
MERGE_UPSTREAM_LOWERS = NoteTemplate(
    "go-mod-merge-upstream-lowers", "the patch changes `{directive}`, which is lower here than where the patch began"
)
MERGE_COMMENT_LOST = NoteTemplate(
    "go-mod-merge-comment-lost", "the patch's comment `{comment}` belongs to no directive"
)

# Why the files of a vendored module cannot be had.
GO_NOT_STARTED = NoteTemplate("vendor-go-not-started", "`go` could not be started ({reason}).")
GO_REFUSED = NoteTemplate("vendor-go-refused", "{output}")
MODULE_OUTSIDE = NoteTemplate("vendor-module-outside", "it comes from {folder}, which the repository does not hold.")

# Downloading a module.
DOWNLOAD_FAILED = ErrorTemplate(
    "copy-download-failed", "cannot download {revision}: {error}", "Check the version, and GOPROXY."
)
GO_NOT_INSTALLED = ErrorTemplate(
    "copy-go-not-installed", "reading a Go module needs `go`", "Install Go, and put it on PATH."
)
GO_FAILED = ErrorTemplate("copy-go-failed", "go mod {command} failed: {stderr}", "Fix what go reports.")
VERSIONS_NOT_LISTED = ErrorTemplate(
    "go-versions-not-listed", "cannot list the versions of {module}: {error}", "Check GOPROXY."
)
