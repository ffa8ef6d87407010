"""What other kfork packages may use of `rebase` beside its public API. None of it is a promise to users.

The engine has an interface of its own, `rebase.engine`.
"""

from .auditing.compare import Auditor
from .conflicts.blame import MAX_FILES, contested_hunks, traceable
from .ends import Ends, named, split_range
from .model import Plan, Ref, is_tidying
from .operation import is_rebasing, rebase_session
from .patchfiles.commands import check_patches
from .patchfiles.manifest import FILE_NAME as MANIFEST_NAME
from .planning.planner import make_plan
from .reporting.gather import gather_report
from .reporting.render import report_as_html, report_as_markdown
from .series.commit_messages import with_trailer
from .series.find import find_series
from .series.old_base import base_of_series, newest_release
from .series.subject_tags import TagReader

__all__ = [
    "MANIFEST_NAME",
    "MAX_FILES",
    "Auditor",
    "Ends",
    "Plan",
    "Ref",
    "TagReader",
    "base_of_series",
    "check_patches",
    "contested_hunks",
    "find_series",
    "gather_report",
    "is_rebasing",
    "is_tidying",
    "make_plan",
    "named",
    "newest_release",
    "rebase_session",
    "report_as_html",
    "report_as_markdown",
    "split_range",
    "traceable",
    "with_trailer",
]
