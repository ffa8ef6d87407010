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

PERSON_RESOLVED = NoteTemplate("report-resolved-by-hand", "A person resolved its conflicts.")
DROPPED_ON_REQUEST = NoteTemplate("report-dropped-on-request", "It is dropped: {evidence}.")
SAME_FUNCTION = NoteTemplate(
    "report-same-function", "It applied without a conflict in {functions:list}, which upstream changed too."
)
LINES_OVERWRITTEN = NoteTemplate(
    "report-lines-overwritten", "The step `{step}` removed {count:count line} that it wrote, starting with `{first}`."
)
UNEXPLAINED = NoteTemplate(
    "report-unexplained", "The result differs from git's own merge in {count:count line}, starting with `{first}`."
)
UNEXPLAINED_FILE = NoteTemplate("report-unexplained-file", "The proof can't vouch for this file.")
ACCEPTED = NoteTemplate("report-accepted", "A person accepted that: {reason}")
EXEC_FAILS = NoteTemplate("report-exec-fails", "`{command}` fails on the result, first at {commit:short}.")
UNFINISHED = NoteTemplate("report-unfinished", "The rebase is not finished ({phase}). This is what it has done so far.")
STEPS_SKIPPED = NoteTemplate("report-steps-skipped", "These regeneration steps were left out: {steps:list}.")

RANGE_DIFF_TRUNCATED = NoteTemplate("report-range-diff-truncated", "… and {lines} more lines")
RELEASES_UNKNOWN = NoteTemplate(
    "report-releases-unknown", "the bases name no release of Kubernetes, in their tags or go.mod"
)
