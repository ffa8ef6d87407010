"""Evidence that the new base already has a patch. Only its own history counts, and a title never does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ..core.git import Commit, Repository
from ..core.git.history import LogEntry
from .model import listing, short
from .tags import Tag

_MERGE = re.compile(r"Merge pull request #(\d+) from (\S+)")
_SQUASHED = re.compile(r"(?:\s*\(#\d+\))+$")
_PICK_BRANCH = re.compile(r"automated-cherry-pick-of-((?:#\d+-)+)|\bcherry-pick-(\d+)-to-")
_PICK_TITLE = re.compile(
    r"^(?:\[[^\]\n]*\] *)?Automated cherry[ -]pick of ((?:#\d+[ ,]*)+)", re.IGNORECASE | re.MULTILINE
)
_PICKED_FROM = re.compile(r"^\(cherry picked from commit ([0-9a-f]{40,64})\)", re.MULTILINE)
_REVERTS_COMMIT = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_REVERT_BRANCH = re.compile(r"\brevert-(\d+)-")
_REVERTS_PR = re.compile(
    r"^Reverts? (?:\".*[ (]#(\d+)\b.*\"|(?:PR |pull request )?(?:[\w.-]+/[\w.-]+)?#(\d+))", re.MULTILINE
)


def pull_requests(entry: LogEntry) -> set[int]:
    """The pull requests that an upstream commit merges, itself or as upstream's own cherry-pick of them."""
    numbers: list[str] = _PICK_TITLE.findall(entry.message) if "pick of" in entry.message else []
    if merge := _MERGE.match(entry.subject):
        numbers.append(merge[1])
        if pick := _PICK_BRANCH.search(merge[2]):
            numbers.append(pick[1] or pick[2])
    elif squashed := _SQUASHED.search(entry.subject):
        # In "Revert X (#1) (#2)", only the last number is what this commit merges.
        reverts = entry.subject.lower().startswith("revert")
        numbers.append(squashed[0].rpartition("#")[2] if reverts else squashed[0])
    return {int(number) for text in numbers for number in re.findall(r"\d+", text)}


def reverted_pull_requests(entry: LogEntry) -> set[int]:
    numbers = [quoted or named for quoted, named in _REVERTS_PR.findall(entry.message)]
    if merge := _MERGE.match(entry.subject):
        numbers += _REVERT_BRANCH.findall(merge[2])
    return {int(number) for number in numbers}


class Verdict(NamedTuple):
    """`evidence` is None if the patch must be carried."""

    evidence: str | None = None
    notes: tuple[str, ...] = ()


class _Index:
    def __init__(self, entries: Iterable[LogEntry]) -> None:
        self.by_id: dict[str, LogEntry] = {}
        self.by_title: dict[str, LogEntry] = {}
        self.by_pr: dict[int, list[LogEntry]] = defaultdict(list)
        self.picks_of: dict[str, list[LogEntry]] = defaultdict(list)
        # By the reverted commit's id, or by the reverted pull request's number.
        self.reverts_of: dict[str | int, list[LogEntry]] = defaultdict(list)
        for entry in entries:
            self.by_id[entry.id] = entry
            self.by_title[_SQUASHED.sub("", entry.subject)] = entry
            for number in pull_requests(entry):
                self.by_pr[number].append(entry)
            for origin in _PICKED_FROM.findall(entry.message):
                self.picks_of[origin].append(entry)
            for target in (*_REVERTS_COMMIT.findall(entry.message), *reverted_pull_requests(entry)):
                self.reverts_of[target].append(entry)


class Upstream:
    def __init__(self, repo: Repository, revisions: Sequence[str]) -> None:
        self._repo = repo
        self._revisions = revisions

    @cached_property
    def _index(self) -> _Index:
        return _Index(self._repo.history.log(*self._revisions))

    def by_reference(self, commit: Commit, tag: Tag) -> Verdict:
        """Judge by the pull request or the commit that the patch names, or by an upstream commit that names it."""
        index = self._index
        claims = [(f"#{tag.pr} is merged in", entry) for entry in index.by_pr.get(tag.pr or 0, [])]
        for origin in (commit.id, *_PICKED_FROM.findall(commit.text)):
            if origin in index.by_id:
                claims.append(("it was picked from", index.by_id[origin]))
            claims += [("upstream picked it as", entry) for entry in index.picks_of.get(origin, [])]
        notes: list[str] = []
        for claim, entry in claims:
            # A patch written on top of that commit does something that the commit does not.
            if self._repo.history.is_ancestor(entry.id, commit.id):
                continue
            merged = self._merged_by(entry)
            if revert := self._standing_revert(merged):
                notes.append(f"Upstream took this in {short(entry.id)} and reverted it in {short(revert.id)}.")
            elif tag.says_revert and not any("revert" in part.message.lower() for part in merged):
                notes.append(f"This reads as a revert of upstream's {short(entry.id)}, not as a backport of it.")
            else:
                return Verdict(f"{claim} {_describe(entry)}", self._extra_files(commit, entry))
        if tag.pr and not notes:
            notes.append(f"The new base has not merged #{tag.pr} since this patch was written.")
        return Verdict(None, tuple(notes[:1]))

    def by_content(self, commit: Commit) -> Verdict:
        """Judge by an upstream commit with the same diff. Only for a patch that no longer applies."""
        diffs = self._repo.diffs
        paths = diffs.of(commit.id).keys()
        candidates = self._repo.history.changing(min(paths), *self._revisions) if paths else []
        diffs.load(candidates)
        candidates = [other for other in candidates if diffs.of(other).keys() == paths]
        ids = diffs.patch_ids([commit.id, *candidates]) if candidates else {}
        for other in candidates:
            # A patch id ignores white space, which matters in YAML.
            if ids.get(other) != ids.get(commit.id) or self._lines(other) != self._lines(commit.id):
                continue
            if self._repo.history.is_ancestor(other, commit.id):
                continue
            entry = self._index.by_id[other]
            if revert := self._standing_revert([entry]):
                return Verdict(None, (f"Upstream took this in {short(other)} and reverted it in {short(revert.id)}.",))
            return Verdict(f"the same change is in {_describe(entry)}")
        return Verdict()

    def namesake(self, title: str) -> str | None:
        entry = self._index.by_title.get(_SQUASHED.sub("", title))
        return entry.id if entry else None

    def _lines(self, commit_id: str) -> dict[str, list[tuple[tuple[bytes, ...], tuple[bytes, ...]]]]:
        commit = self._repo.objects.commit(commit_id)
        hunks = self._repo.diffs.hunks(
            self._repo.objects.parent_tree(commit), commit.tree, self._repo.diffs.of(commit_id)
        )
        return {path: [(hunk.removed, hunk.added) for hunk in some] for path, some in hunks.items()}

    def _merged_by(self, entry: LogEntry) -> list[LogEntry]:
        """A commit, and for a merge the commits that it brought in."""
        parents = self._repo.objects.commit(entry.id).parents
        return [entry] if len(parents) < 2 else self._repo.history.log(entry.id, f"^{parents[0]}")

    def _standing_revert(self, change: list[LogEntry]) -> LogEntry | None:
        """A later commit that reverts some of a change, and has not been reverted in turn."""
        own = {entry.id for entry in change}
        names = [name for entry in change for name in (entry.id, *pull_requests(entry))]
        for revert in (revert for name in names for revert in self._index.reverts_of.get(name, [])):
            if revert.id in own or self._repo.history.is_ancestor(revert.id, change[0].id):
                continue
            if not self._standing_revert(self._merged_by(revert)):
                return revert
        return None

    def _extra_files(self, commit: Commit, entry: LogEntry) -> tuple[str, ...]:
        theirs = self._repo.objects.commit(entry.id)
        changed = self._repo.diffs.between(self._repo.objects.parent_tree(theirs), theirs.tree)
        extra = sorted(self._repo.diffs.of(commit.id).keys() - changed.keys())
        return (f"It also changes {listing(extra)}, which upstream's version does not.",) if extra else ()


def _describe(entry: LogEntry) -> str:
    return f"{short(entry.id)} ({entry.subject})"
