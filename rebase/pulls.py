"""What a commit's message says about the pull request that made it, and about what that was picked from."""

import re

from ..core.git.history import LogEntry

PULL_MERGE = re.compile(r"Merge pull request #(\d+) from (\S+)")
SQUASHED = re.compile(r"(?:\s*\(#\d+\))+$")
PICKED_FROM = re.compile(r"^\(cherry picked from commit ([0-9a-f]{40,64})\)", re.MULTILINE)
_PICK_BRANCH = re.compile(r"automated-cherry-pick-of-((?:#\d+-)+)|\bcherry-pick-(\d+)-to-")
_PICK_TITLE = re.compile(
    r"^(?:\[[^\]\n]*\] *)?Automated cherry[ -]pick of ((?:#\d+[ ,]*)+)", re.IGNORECASE | re.MULTILINE
)


def numbers_in(*texts: str) -> list[int]:
    return list(dict.fromkeys(int(number) for text in texts for number in re.findall(r"\d+", text)))


def own_pull_request(subject: str) -> int | None:
    """GitHub appends its number to whatever the title holds, so the last one counts."""
    if merge := PULL_MERGE.match(subject):
        return int(merge[1])
    squashed = SQUASHED.search(subject)
    return int(re.findall(r"\d+", squashed[0])[-1]) if squashed else None


def picked_by_branch(name: str) -> list[int]:
    """The pull requests that a branch of Prow's bot or of Kubernetes' script backports."""
    pick = _PICK_BRANCH.search(name)
    return numbers_in(pick[1] or pick[2]) if pick else []


def origin_pull_requests(entry: LogEntry) -> list[int]:
    texts: list[str] = _PICK_TITLE.findall(entry.message) if "pick of" in entry.message else []
    if merge := PULL_MERGE.match(entry.subject):
        texts += map(str, picked_by_branch(merge[2]))
    # In "Revert X (#1) (#2)", only the last number is what this commit merges.
    elif (squashed := SQUASHED.search(entry.subject)) and not re.match(r"(?i)(?:\[.*?\] *)?revert", entry.subject):
        texts.append(squashed[0])
    return [number for number in numbers_in(*texts) if number != own_pull_request(entry.subject)]


def pull_requests(entry: LogEntry) -> set[int]:
    """The pull requests that a commit merges, itself or as a cherry-pick of them."""
    return {*origin_pull_requests(entry), *filter(None, [own_pull_request(entry.subject)])}
