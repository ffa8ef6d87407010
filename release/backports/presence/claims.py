"""Finding the commits of a branch that say they are copies of a change. They are only where to look for it."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ....core.git import Commit, LogEntry, Repository
from ....core.github.pull_requests import PICKED_FROM, PULL_MERGE, SQUASHED, merged_title, pull_requests
from ..selection import Selection

_PREFIXES = re.compile(r"^(?:\[[^\]]*\] *)+")


class Claim(NamedTuple):
    """A commit that seems to be a copy."""

    commit: str
    # Whether it names the original, by its id or its pull request. If not, it only has the same title.
    names_it: bool


class Claims:
    """The claims of one branch to the picks of one selection. The log is read on first use."""

    def __init__(self, repo: Repository, selection: Selection, tip: str) -> None:
        self._repo = repo
        self._selection = selection
        self._tip = tip

    def to(self, pick: Commit) -> list[Claim]:
        """Return the commits that seem to be copies of a pick."""
        named = self._by_trailer.get(pick.id, [])
        number = self._selection.pull_of.get(pick.id)
        siblings = [other for other, pull in self._selection.pull_of.items() if pull == number]
        # Where commits were picked one by one, a pull request's number does not vouch for the rest.
        if number and not any(other in self._by_trailer for other in siblings):
            named = [entry.id for entry in self._log if number in pull_requests(entry)]
        titles = {_bare(title) for title in (pick.subject, self._selection.title) if title}
        alike = [entry.id for entry in self._log if _title_of(entry) in titles and entry.id not in named]
        return [*(Claim(commit, True) for commit in named), *(Claim(commit, False) for commit in alike)]

    def by_first_parent(self, picks: Sequence[Commit]) -> dict[str, Claim]:
        """Return the claims to some picks, by the commit of the first-parent line that brought each to the branch."""
        claims = sorted((claim for pick in picks for claim in self.to(pick)), key=lambda claim: claim.names_it)
        return {self._brought_by(claim.commit): claim for claim in claims}

    @cached_property
    def _log(self) -> list[LogEntry]:
        """The commits of the branch that are not older than all the picks. A pick may itself be one of them."""
        older = self._repo.history.common_ancestor([pick.id for pick in self._selection.picks])
        parents = self._repo.objects.commit(older).parents if older else ()
        return self._repo.history.log(self._tip, *(f"^{parent}" for parent in parents))

    @cached_property
    def _by_trailer(self) -> dict[str, list[str]]:
        """The commits that say they were picked from a commit, by its id. A commit is a copy of itself."""
        copies: dict[str, list[str]] = {}
        for entry in self._log:
            for origin in (entry.id, *PICKED_FROM.findall(entry.message)):
                copies.setdefault(origin, []).append(entry.id)
        return copies

    def _brought_by(self, commit: str) -> str:
        """Return the commit itself if it is on the first-parent line, or else the merge that brought it there."""
        line = self._repo.history.first_parents(self._tip, f"^{commit}")
        if not line or self._repo.objects.commit(line[0]).parents[:1] == (commit,):
            return commit
        descendants = set(self._repo.history.commits("--ancestry-path", self._tip, f"^{commit}"))
        return next(merge for merge in line if merge in descendants)


def _title_of(entry: LogEntry) -> str:
    return _bare(merged_title(entry.message) if PULL_MERGE.match(entry.subject) else entry.subject)


def _bare(title: str) -> str:
    """Return a title without the prefixes and the numbers that backports and squash merges add."""
    return SQUASHED.sub("", _PREFIXES.sub("", title))
