"""The sentences that the terminal and the report share."""

from ...core.notes import NoteTemplate

# Each of these follows the name of a symbol or a package.
CHANGED = NoteTemplate("bump-api-changed", "changed")
REMOVED = NoteTemplate("bump-api-removed", "was removed")
MOVED = NoteTemplate("bump-api-moved", "is gone, and now declared in {packages:list}")
MAY_HAVE_MOVED = NoteTemplate(
    "bump-package-may-have-moved", "was removed; some of its names are now in {packages:list}"
)
DEPENDENCY = NoteTemplate("bump-dependency-broken", "does not compile with this release, and needs a newer version")
UNKNOWN = NoteTemplate("bump-cause-unknown", "Errors with no known cause in another module")

COPY_LACKS = NoteTemplate("bump-copy-lacks", "This copy lacks {changes:count change} of {module}, from {versions:all}.")

BUILDS = NoteTemplate("bump-builds", "The result builds, tests included.")
BUILDS_WITH_ERRORS = NoteTemplate(
    "bump-builds-with-errors", "The result compiles, but a person must still see to {errors:count error}."
)
UNTIDY = NoteTemplate("bump-untidy", "The result is not ready: `go mod tidy` fails for {paths:list}.")
NOT_BUILT = NoteTemplate("bump-not-built", "The result has not been built.")
BROKEN = NoteTemplate("bump-broken", "Go reports {errors:count error}, in {causes:count group}.")
