"""Reading from a commit's message which pull request merged it, and which ones that was a backport of."""

import re

from ..git import LogEntry

PULL_MERGE = re.compile(r"Merge pull request #(\d+) from (\S+)")
# The numbers at the end of a subject, to which a squash merge adds its own.
SQUASHED = re.compile(r"(?:\s*\(#\d+\))+$")
# The line that `git cherry-pick -x` adds.
PICKED_FROM = re.compile(r"^\(cherry picked from commit ([0-9a-f]{40,64})\)", re.MULTILINE)
_NUMBER = re.compile(r"\d+")
_REVERT = re.compile(r"(?:\[.*?\] *)?revert", re.IGNORECASE)
_PICK_BRANCH = re.compile(r"automated-cherry-pick-of-((?:#\d+-)+)|\bcherry-pick-(\d+)-to-")
_PICK_TITLE = re.compile(
    r"^(?:\[[^\]\n]*\] *)?Automated cherry[ -]pick of ((?:#\d+[ ,]*)+)", re.IGNORECASE | re.MULTILINE
)


def numbers_in(*texts: str) -> list[int]:
    """List the distinct numbers in some texts, in order."""
    return list(dict.fromkeys(int(number) for text in texts for number in _NUMBER.findall(text)))


def own_pull_request(subject: str) -> int | None:
    """Return the number of the pull request that a subject says it merges, or None.

    GitHub appends the number to whatever the title holds, so the last one counts.
    """
    if merge := PULL_MERGE.match(subject):
        return int(merge[1])
    squashed = SQUASHED.search(subject)
    return int(re.findall(r"\d+", squashed[0])[-1]) if squashed else None


def merged_title(message: str) -> str:
    """Return a pull request's title, which GitHub puts below the subject of its merge commit."""
    return message.partition("\n\n")[2].strip().partition("\n")[0]


def picked_by_branch(name: str) -> list[int]:
    """List the pull requests that a branch backports, if Prow's bot or Kubernetes' script named it."""
    pick = _PICK_BRANCH.search(name)
    return numbers_in(pick[1] or pick[2]) if pick else []


def pull_requests(entry: LogEntry) -> list[int]:
    """List the pull requests that a commit merges, itself or as a cherry-pick of them."""
    # The substring test spares most of a long log the regular expression.
    texts: list[str] = _PICK_TITLE.findall(entry.message) if "pick of" in entry.message else []
    if merge := PULL_MERGE.match(entry.subject):
        texts += (merge[1], *map(str, picked_by_branch(merge[2])))
    elif squashed := SQUASHED.search(entry.subject):
        # In "Revert X (#1) (#2)", only the last number is what this commit merges.
        texts.append(squashed[0].rpartition("#")[2] if _REVERT.match(entry.subject) else squashed[0])
    return numbers_in(*texts)


def origin_pull_requests(entry: LogEntry) -> list[int]:
    """List the pull requests that a commit is a backport of, without the one that merged the commit itself."""
    return [number for number in pull_requests(entry) if number != own_pull_request(entry.subject)]
