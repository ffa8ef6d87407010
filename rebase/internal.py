"""What other kfork packages may use of `rebase` beside its public API. None of it is a promise to users.

The engine has an interface of its own, `rebase.engine`.
"""

from .auditing.compare import Auditor
from .conflicts.blame import MAX_BLAMED_FILES, conflicting_hunks, traceable_ranges
from .ends import Ends, named, split_range
from .operation import is_rebasing, rebase_session
from .patchfiles.manifest import FILE_NAME as MANIFEST_NAME
from .patchfiles.results import left_out_notes
from .planning.planner import make_plan
from .proof import in_wrong_blocks
from .reporting.gather import gather_report
from .reporting.render import report_as_html, report_as_markdown
from .series.commit_messages import with_trailer
from .series.find import find_series
from .series.old_base import base_of_series, newest_release
from .series.subject_tags import TagReader

__all__ = [
    "MANIFEST_NAME",
    "MAX_BLAMED_FILES",
    "Auditor",
    "Ends",
    "TagReader",
    "base_of_series",
    "conflicting_hunks",
    "find_series",
    "gather_report",
    "in_wrong_blocks",
    "is_rebasing",
    "left_out_notes",
    "make_plan",
    "named",
    "newest_release",
    "rebase_session",
    "report_as_html",
    "report_as_markdown",
    "split_range",
    "traceable_ranges",
    "with_trailer",
]
