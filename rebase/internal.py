"""What other kfork packages may use of `rebase` beside its public API. None of it is a promise to users.

The engine has an interface of its own, `rebase.engine`.
"""

from .auditing.compare import Auditor
from .conflicts.blame import MAX_BLAMED_FILES, conflicting_hunks, traceable_ranges
from .conflicts.recorded_resolutions import REFS as RESOLUTION_REFS
from .ends import Ends, named, split_range
from .operation import Request, is_rebasing, new_attempt, options_for, rebase_session, require_startable, settings_for
from .patchfiles.manifest import FILE_NAME as MANIFEST_NAME
from .patchfiles.results import left_out_notes
from .planning.planner import make_plan
from .proof import (
    LineReader,
    Route,
    deleted_textless_files,
    is_only_in_alike_block,
    passed_over,
    textless_file_on,
    under_other_names,
)
from .reporting.gather import gather_report
from .reporting.render import report_as_html, report_as_markdown
from .series.commit_messages import with_trailer
from .series.find import find_series
from .series.old_base import base_of_series, newest_release
from .series.subject_tags import TagReader
from .series.tagging import Tagger
from .sharing import shared_rebase
from .sharing.attempts import finished_journal, has_landed, own_attempt, require_no_unshared_work, restart
from .sharing.exchange import RESULT_REFS, SHARED_REFS, Exchange, Fetched, read_fetched
from .sharing.joining import Joined, adds_to

__all__ = [
    "MANIFEST_NAME",
    "MAX_BLAMED_FILES",
    "RESOLUTION_REFS",
    "RESULT_REFS",
    "SHARED_REFS",
    "Auditor",
    "Ends",
    "Exchange",
    "Fetched",
    "Joined",
    "LineReader",
    "Request",
    "Route",
    "TagReader",
    "Tagger",
    "adds_to",
    "base_of_series",
    "conflicting_hunks",
    "deleted_textless_files",
    "find_series",
    "finished_journal",
    "gather_report",
    "has_landed",
    "is_only_in_alike_block",
    "is_rebasing",
    "left_out_notes",
    "make_plan",
    "named",
    "new_attempt",
    "newest_release",
    "options_for",
    "own_attempt",
    "passed_over",
    "read_fetched",
    "rebase_session",
    "report_as_html",
    "report_as_markdown",
    "require_no_unshared_work",
    "require_startable",
    "restart",
    "settings_for",
    "shared_rebase",
    "split_range",
    "textless_file_on",
    "traceable_ranges",
    "under_other_names",
    "with_trailer",
]
