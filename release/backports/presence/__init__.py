"""Telling whether a branch has a change, for `backport` and `release status` alike.

Git's replay on the tip decides every file that it can merge. In a file that conflicts, each hunk must have been made by
a commit of the branch, and not undone since. A message can only say which commit to look at. What passes is
then checked against the text of the tip alone, which can only take `present` away.
"""

from .missing import MissingCommit, missing_commits
from .series import judge_picks
from .verdicts import Verdict

__all__ = ["MissingCommit", "Verdict", "judge_picks", "missing_commits"]
