"""The one gateway to git.

Content stays bytes, and paths are decoded as the file system's are, so that any name survives. Only plumbing is
parsed, and settings that would change an answer are pinned, so personal configuration does not change a result.
"""

from .commits import Commit, Draft, person, subject_of, timestamp
from .diffs import Change, Changes, Hunk, ranges_touch, signed_lines
from .history import LogEntry
from .mailbox import MailError, MailParts
from .merge_tree import Merge, Stages
from .objects import Entry
from .patching import ApplyError, ApplyOptions, FileCount
from .process import LOCATION_VARIABLES, Git, GitError
from .refs import RefUpdate
from .remotes import Remote, RemoteRef
from .repository import Repository
from .text_merges import Region, TextMerges
from .worktree import Worktree

__all__ = [
    "LOCATION_VARIABLES",
    "ApplyError",
    "ApplyOptions",
    "Change",
    "Changes",
    "Commit",
    "Draft",
    "Entry",
    "FileCount",
    "Git",
    "GitError",
    "Hunk",
    "LogEntry",
    "MailError",
    "MailParts",
    "Merge",
    "RefUpdate",
    "Region",
    "Remote",
    "RemoteRef",
    "Repository",
    "Stages",
    "TextMerges",
    "Worktree",
    "person",
    "ranges_touch",
    "signed_lines",
    "subject_of",
    "timestamp",
]
