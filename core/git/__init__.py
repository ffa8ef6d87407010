"""The one gateway to git.

Content stays bytes, and paths are decoded as the file system's are, so that any name survives. Only plumbing is
parsed, and settings that would change an answer are pinned, so personal configuration does not change a result.
"""

from .commits import Commit, Draft
from .diffs import Change, Changes, Hunk
from .merges import Merge
from .objects import Entry
from .process import LOCATION_VARIABLES, GitError
from .repository import Repository
from .worktree import Worktree

__all__ = [
    "LOCATION_VARIABLES",
    "Change",
    "Changes",
    "Commit",
    "Draft",
    "Entry",
    "GitError",
    "Hunk",
    "Merge",
    "Repository",
    "Worktree",
]
