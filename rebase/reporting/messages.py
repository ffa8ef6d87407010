"""The wording of the report's errors and items. Its headings and tables are in `templates/`."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

_NAME_BOTH_SERIES = "Name both series: `kfork rebase report OLD_BASE..OLD_TIP NEW_BASE..NEW_TIP`."

NOT_TWO_SERIES = ErrorTemplate(
    "report-needs-two-series",
    "a report compares two series",
    "Give OLD_BASE..OLD_TIP and NEW_BASE..NEW_TIP, or neither.",
)
NO_REBASE = ErrorTemplate("report-no-rebase", "kfork has made no rebase in this repository", _NAME_BOTH_SERIES)
COMMITS_GONE = ErrorTemplate("report-commits-gone", "the commits of the last rebase are gone", _NAME_BOTH_SERIES)
BRANCH_REWRITTEN = ErrorTemplate(
    "report-branch-rewritten", "{branch} was rewritten after the rebase", _NAME_BOTH_SERIES
)

PERSON_RESOLVED = NoteTemplate("report-resolved-by-hand", "A person resolved or mended these files.")
RECORD_USED = NoteTemplate("report-record-used", "A person's recorded resolution was used ({record}).")
DROPPED_ON_REQUEST = NoteTemplate("report-dropped-on-request", "It is dropped: {evidence}.")
SAME_FUNCTION = NoteTemplate("report-same-function", "Both it and upstream changed {functions:list}.")
NEW_FILES_STAY = NoteTemplate(
    "report-new-files-stay", "It removes {folders:count folder}, but upstream's new files stay."
)
DERIVED_UNCHECKED = NoteTemplate("report-derived-unchecked", "Tools make these, so their lines were not compared.")
UNDONE_IN_FILE = NoteTemplate(
    "report-undone-in-file", "The new series undoes {count:count line} that upstream changed since the old base."
)
LINES_OVERWRITTEN = NoteTemplate(
    "report-lines-overwritten", "The step `{step}` removed {count:count line} that it wrote, starting with `{first}`."
)
CHANGES_UNDONE = NoteTemplate(
    "report-changes-undone", "The step `{step}` undid its change in {count:count line}, starting with `{first}`."
)
UPSTREAMS_CHANGES_UNDONE = NoteTemplate(
    "report-upstreams-changes-undone",
    "The step `{step}` undid upstream's change in {count:count line}, starting with `{first}`.",
)
CHANGES_ABSENT = NoteTemplate(
    "report-changes-absent", "The result does not have its change in {count:count line}, starting with `{first}`."
)
UPSTREAMS_CHANGES_ABSENT = NoteTemplate(
    "report-upstreams-changes-absent",
    "The result does not have upstream's change in {count:count line}, starting with `{first}`.",
)
LINES_REWORKED = NoteTemplate(
    "report-lines-reworked",
    "It is dropped, but the new base lacks {count:count line} of it, starting with `{first}`.",
)
INEXACT = NoteTemplate("report-inexact", "Its change did not apply exactly: {reason}.")
UPSTREAMS_INEXACT = NoteTemplate("report-upstreams-inexact", "Upstream's change did not apply to it exactly: {reason}.")
STRICT = NoteTemplate("report-strict", "Another item is about this file, and `strict` makes that a stop.")
UNEXPLAINED = NoteTemplate(
    "report-unexplained", "The result differs from git's own merge in {count:count line}, starting with `{first}`."
)
UNEXPLAINED_FILE = NoteTemplate("report-unexplained-file", "The proof can't vouch for this file.")
REVIVED = NoteTemplate("report-revived", "One side moved lines to this file that the other deletes, so they stay.")
INEFFECTIVE = NoteTemplate(
    "report-ineffective", "Both sides set one thing, or one side's lines are in the other's comment."
)
DEAD_REPLACE = NoteTemplate("report-dead-replace", "A `replace` no longer applies, or holds a module too low.")
UNLIKE_THE_BRANCH = NoteTemplate(
    "report-unlike-the-branch", "A rebase of the branch that the patches were exported from may give another file."
)
OWN_COMMIT_MISSING = NoteTemplate(
    "report-own-commit-missing", "A commit that a person made in an earlier attempt no longer applies here."
)
VENDOR_EDIT_GONE = NoteTemplate("report-vendor-edit-gone", "A hand edit of this vendored file is gone.")
ACCEPTED = NoteTemplate("report-accepted", "A person accepted that: {reason}")
EXEC_FAILS = NoteTemplate("report-exec-fails", "`{command}` fails on the result, first at {commit:short}.")
PASSED_EARLIER = NoteTemplate(
    "report-passed-earlier", "The build passed at {commit:short}, but the commits after that were not built."
)
FAILED_EARLIER = NoteTemplate(
    "report-failed-earlier", "`{check}` failed at {commit:short}. It has not run on the commits after that."
)
UNFINISHED = NoteTemplate("report-unfinished", "The rebase is not finished ({phase}). This is what it has done so far.")
STEPS_SKIPPED = NoteTemplate("report-steps-skipped", "These regeneration steps were left out: {steps:list}.")

# The parts of the verdict.
NOT_FINISHED = NoteTemplate("report-verdict-not-finished", "Not finished")
PROVEN = NoteTemplate("report-verdict-proven", "Proven")
PROVEN_EARLIER = NoteTemplate("report-verdict-proven-earlier", "Proven, except for {commits:count later commit}")
NOT_PROVEN = NoteTemplate("report-verdict-not-proven", "Not proven")
DIFFERS = NoteTemplate("report-verdict-differs", "Not proven: {files:count file} unexplained")
DIFFERS_ACCEPTED = NoteTemplate("report-verdict-accepted", "Not proven: {files:count file} unexplained, and accepted")
BUILT = NoteTemplate("report-verdict-built", "Built")
BUILT_IN_PART = NoteTemplate("report-verdict-built-in-part", "Built, except for {modules:count module}")
NOT_BUILT = NoteTemplate("report-verdict-not-built", "Not built")
COMMANDS_PASS = NoteTemplate("report-verdict-commands-pass", "The commands of --exec pass")
COMMAND_FAILS = NoteTemplate("report-verdict-command-fails", "A command of --exec fails")
BUILD_FAILED = NoteTemplate("report-verdict-build-failed", "The build failed")
BROKEN = NoteTemplate("report-verdict-broken", "Broken in {places:count place}")
CHANGES_LOST = NoteTemplate("report-verdict-changes-lost", "Changes are lost")

LINES_CUT = NoteTemplate("report-lines-cut", "… and {lines:count more line}")
RELEASES_UNKNOWN = NoteTemplate(
    "report-releases-unknown", "the bases name no release of Kubernetes, in their tags or go.mod"
)
