"""The wording of what a report says beside its findings, and of the errors of `--report`."""

from ...core.errors import ErrorTemplate
from ...core.notes import NoteTemplate

INVALID_REPORT = ErrorTemplate(
    "invalid-report",
    "--report: `{text}` is not FORMAT=FILE",
    "Write it like sarif=kfork.sarif. The formats are: {formats:all}.",
)
SAME_REPORT_FILE = ErrorTemplate(
    "report-same-file", "--report: {path} is named twice", "Give each report its own file."
)
REPORT_NOT_WRITTEN = ErrorTemplate(
    "report-not-written", "--report: cannot write {path}: {reason}", "Name a file that you may write."
)

MORE_PLACES = NoteTemplate("findings-more-places", "  and {number} more like it: {places:all}")
MORE_PLACES_CUT = NoteTemplate("findings-more-places-cut", "  and {number} more like it: {places:all}, ...")
HOW_TO_SEE_ALL = NoteTemplate("findings-grouped", "Findings with one cause are grouped. --all lists each.")
LEFT_OUT = NoteTemplate(
    "findings-left-out", "Left out {number:count old finding}, as of {commit:short}, the merge base with {ref}."
)
SARIF_CUT = NoteTemplate(
    "sarif-cut", "GitHub takes {limit} results, so the SARIF lacks the {number} least severe. JSON has them all."
)
