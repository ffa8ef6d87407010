"""Evidence that the new base already has a patch. Only its own history counts, and a title never does."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ...core.git import Commit, LogEntry, Repository, signed_lines
from ...core.github.pull_requests import PICKED_FROM, PULL_MERGE, SQUASHED, pull_requests
from ...core.text import listing, short
from ..series.subject_tags import Tag

_REVERTS_COMMIT = re.compile(r"This reverts commit ([0-9a-f]{40,64})")
_REVERT_BRANCH = re.compile(r"\brevert-(\d+)-")
_REVERTS_PR = re.compile(
    r"^Reverts? (?:\".*[ (]#(\d+)\b.*\"|(?:PR |pull request )?(?:[\w.-]+/[\w.-]+)?#(\d+))", re.MULTILINE
)


def reverted_pull_requests(entry: LogEntry) -> set[int]:
    numbers = [quoted or named for quoted, named in _REVERTS_PR.findall(entry.message)]
    if merge := PULL_MERGE.match(entry.subject):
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
            self.by_title[SQUASHED.sub("", entry.subject)] = entry
            for number in pull_requests(entry):
                self.by_pr[number].append(entry)
            for origin in PICKED_FROM.findall(entry.message):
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
        cited = {
            f"#{number}": [(f"#{number} is merged in", e) for e in index.by_pr.get(number, [])] for number in tag.prs
        }
        for origin in PICKED_FROM.findall(commit.text):
            cited[short(origin)] = [("it was picked from", index.by_id[origin])] if origin in index.by_id else []
            cited[short(origin)] += [("upstream picked it as", entry) for entry in index.picks_of.get(origin, [])]
        if picks := index.picks_of.get(commit.id):
            cited = {short(commit.id): [("upstream picked it as", entry) for entry in picks]}
        notes: list[str] = []
        proven = {name: proof for name, claims in cited.items() if (proof := self._proof(commit, tag, claims, notes))}
        # A pull request's number stands for the commits that were picked from it, wherever those are.
        needed = [f"#{number}" for number in tag.prs if f"#{number}" in cited] or list(cited)
        missing = [name for name in needed if name not in proven]
        if proven:
            extra = self._extra_files(commit, [entry for _, entry in proven.values()])
            if not (missing and extra):
                evidence = "; ".join(dict.fromkeys(f"{claim} {_describe(entry)}" for claim, entry in proven.values()))
                said = f"It has changes to {listing(extra)} that upstream's version lacks. They are dropped with it."
                return Verdict(evidence, (said,) if extra else ())
            notes = [f"The new base has {listing(list(proven))}, but not {listing(missing)}."]
        if tag.prs and not notes:
            notes = [f"The new base has not merged {listing(missing)} since this patch was written."]
        return Verdict(None, tuple(notes[:1]))

    def _proof(
        self, commit: Commit, tag: Tag, claims: list[tuple[str, LogEntry]], notes: list[str]
    ) -> tuple[str, LogEntry] | None:
        """The first claim that holds. `notes` gains why others do not."""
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
                return claim, entry
        return None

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
        entry = self._index.by_title.get(SQUASHED.sub("", title))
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

    def _extra_files(self, commit: Commit, entries: list[LogEntry]) -> list[str]:
        """The files in which the patch adds or removes a line that none of these upstream commits does."""
        diffs, objects = self._repo.diffs, self._repo.objects
        changes = diffs.of(commit.id)
        theirs: dict[str, set[bytes]] = {}
        for other in (objects.commit(entry.id) for entry in entries):
            parent = objects.parent_tree(other)
            shared = {path: change for path, change in diffs.between(parent, other.tree).items() if path in changes}
            for path, hunks in diffs.hunks(parent, other.tree, shared).items():
                theirs.setdefault(path, set()).update(signed_lines(hunks))
        ours = diffs.hunks(objects.parent_tree(commit), commit.tree, {path: changes[path] for path in theirs})
        return sorted(path for path in changes if path not in theirs or signed_lines(ours[path]) - theirs[path])


def _describe(entry: LogEntry) -> str:
    return f"{short(entry.id)} ({entry.subject})"
