"""An index of upstream's commits by what their messages say: what each merges, was picked from, and reverts."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ...core.git import LogEntry
from ...core.github.pull_requests import PICKED_FROM, PULL_MERGE, SQUASHED, pull_requests

# The line that `git revert` writes. With --reference, the id is abbreviated.
_REVERTS_COMMIT = re.compile(r"This reverts commit ([0-9a-f]{7,64})\b")
_SHORTEST_ID = 7
# The branch that GitHub's Revert button makes, such as revert-123-fix-the-cache.
_REVERT_BRANCH = re.compile(r"\brevert-(\d+)-")
_REVERTS_PULL_REQUEST = re.compile(
    r"^Reverts? (?:"
    r"\".*[ (]#(\d+)\b.*\""  # Revert "Fix the cache (#123)"
    r"|(?:PR |pull request )?(?:[\w.-]+/[\w.-]+)?#(\d+)"  # Revert PR #123, or Reverts owner/repo#123
    r")",
    re.MULTILINE,
)


class UpstreamLog:
    """Upstream's commits, indexed. Each list keeps the order of the log, which is newest first."""

    def __init__(self, entries: Iterable[LogEntry]) -> None:
        self.by_id: dict[str, LogEntry] = {}
        self.by_pull_request: dict[int, list[LogEntry]] = defaultdict(list)
        # The cherry-picks of a commit, by that commit's id.
        self.picks_of: dict[str, list[LogEntry]] = defaultdict(list)
        # The reverts of a commit by its id as they write it, and those of a pull request by its number.
        self._reverts: dict[str | int, list[LogEntry]] = defaultdict(list)
        # The commits that name one which they revert.
        self.reverting: list[LogEntry] = []
        self._by_title: dict[str, LogEntry] = {}
        for entry in entries:
            self.by_id[entry.id] = entry
            self._by_title[SQUASHED.sub("", entry.subject)] = entry
            for number in pull_requests(entry):
                self.by_pull_request[number].append(entry)
            for origin in PICKED_FROM.findall(entry.message):
                self.picks_of[origin].append(entry)
            reverted = (*_REVERTS_COMMIT.findall(entry.message), *_reverted_pull_requests(entry))
            for name in reverted:
                self._reverts[name].append(entry)
            if reverted:
                self.reverting.append(entry)

    def reverts_of(self, name: str | int) -> list[LogEntry]:
        """Return the commits that say that they revert a commit, given by its full id, or a pull request."""
        names = [name] if isinstance(name, int) else [name[:size] for size in range(len(name), _SHORTEST_ID - 1, -1)]
        return [entry for written in names for entry in self._reverts.get(written, [])]

    def with_title(self, title: str) -> LogEntry | None:
        """Return the oldest commit with this title, ignoring the "(#123)" that GitHub appends to either."""
        return self._by_title.get(SQUASHED.sub("", title))


def _reverted_pull_requests(entry: LogEntry) -> set[int]:
    numbers = [quoted or named for quoted, named in _REVERTS_PULL_REQUEST.findall(entry.message)]
    if merge := PULL_MERGE.match(entry.subject):
        branch = merge[2]
        numbers += _REVERT_BRANCH.findall(branch)
    return {int(number) for number in numbers}
