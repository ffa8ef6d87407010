"""Jobs on a project as a whole: setting it up, running all its checks, and the status of its sibling repositories."""

from ..core.findings import Checked, Finding
from .checks import check
from .initialize import init
from .repository_status import repositories
from .results import CheckRun, InitProblem, InitResult, RepositoryStatus, StalePin
from .review_report import rebase_report

__all__ = [
    "CheckRun",
    "Checked",
    "Finding",
    "InitProblem",
    "InitResult",
    "RepositoryStatus",
    "StalePin",
    "check",
    "init",
    "rebase_report",
    "repositories",
]
