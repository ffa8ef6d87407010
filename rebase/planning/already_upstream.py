"""Finding evidence that the new base already has a patch.

Only the new base's own history counts as evidence. A matching title never does.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from ...core.git import Commit, LogEntry, Repository, signed_lines
from ...core.github.pull_requests import PICKED_FROM, pull_requests
from ...core.notes import Note, NoteTemplate
from ...core.text import short
from ..series.subject_tags import Tag
from . import messages
from .upstream_log import UpstreamLog

# What `git revert --mainline` writes.
_REVERTED_MERGE = re.compile(r"^This reverts commit ([0-9a-f]{40,64}), reversing$", re.MULTILINE)


class UpstreamMatch(NamedTuple):
    """What upstream's history says about one patch."""

    # Why the patch can be dropped. None if it must be carried.
    evidence: Note | None = None
    notes: tuple[Note, ...] = ()


class _Candidate(NamedTuple):
    """An upstream commit that seems to hold a patch, with the evidence to give if it really does."""

    entry: LogEntry
    evidence: Note


class UpstreamHistory:
    """The part of the new base's history in which patches are looked for. Its log is read on first use."""

    def __init__(self, repo: Repository, revisions: Sequence[str]) -> None:
        self._repo = repo
        self._revisions = revisions

    @cached_property
    def _log(self) -> UpstreamLog:
        return UpstreamLog(self._repo.history.log(*self._revisions))

    def by_reference(self, commit: Commit, tag: Tag) -> UpstreamMatch:
        """Look for the pull requests and commits that a patch cites, or for an upstream commit that cites the patch.

        The patch can be dropped if upstream has all that it cites. If upstream has only some of that, it can be
        dropped only if that part has every line of the patch. The same goes for a patch that is tagged carry.
        """
        cited = self._citations(commit, tag)
        merged, objections = self._confirm(commit, tag, cited)
        # A pull request's number stands for the commits that were picked from it, wherever those are.
        required = [f"#{number}" for number in tag.prs if f"#{number}" in cited] or list(cited)
        missing = [name for name in required if name not in merged]
        if not merged:
            if objections:
                return UpstreamMatch(notes=(objections[0],))
            if tag.prs:
                return UpstreamMatch(notes=(messages.NOT_MERGED(missing=missing),))
            return UpstreamMatch()
        extra = self._files_with_extra_lines(commit, [candidate.entry for candidate in merged.values()])
        if missing and extra:
            return UpstreamMatch(notes=(messages.PARTLY_MERGED(merged=list(merged), missing=missing),))
        if extra and tag.kind == "carry":
            # It was squashed together with a backport, and what it cites is only that part of it.
            return UpstreamMatch(notes=(messages.CARRIED_BEYOND_UPSTREAM(merged=list(merged), paths=extra),))
        evidence = _combine(candidate.evidence for candidate in merged.values())
        return UpstreamMatch(evidence, (messages.EXTRA_CHANGES_DROPPED(paths=extra),) if extra else ())

    def by_content(self, commit: Commit) -> UpstreamMatch:
        """Look for an upstream commit with the same diff as a patch.

        Call it only for a patch that conflicts or comes out empty. One that still applies has something left to do.
        """
        diffs = self._repo.diffs
        paths = diffs.of(commit.id).keys()
        # A commit with the same diff changes each of the paths, so any one of them finds it.
        others = self._repo.history.commits_changing(min(paths), *self._revisions) if paths else []
        diffs.load(others)
        others = [other for other in others if diffs.of(other).keys() == paths]
        patch_ids = diffs.patch_ids([commit.id, *others]) if others else {}
        for other in others:
            if patch_ids.get(other) != patch_ids.get(commit.id):
                continue
            # A patch id ignores white space, which matters in YAML.
            if self._changed_lines(other) != self._changed_lines(commit.id):
                continue
            if self._repo.history.is_ancestor(other, commit.id):
                continue
            entry = self._log.by_id[other]
            if revert := self._revert_in_effect([entry]) or self._revert_by_content(commit, entry):
                return UpstreamMatch(notes=(messages.REVERTED_UPSTREAM(commit=other, revert=revert.id),))
            return UpstreamMatch(messages.SAME_CHANGE_UPSTREAM(commit=other, subject=entry.subject))
        return UpstreamMatch()

    def reverts_undone_by(self, patch: str) -> list[LogEntry]:
        """Return upstream's reverts of changes that a patch holds too, as a squashed merge of upstream may."""
        diffs = self._repo.diffs
        return [
            revert
            for revert in self._plain_reverts
            if diffs.of(revert.id).keys() <= diffs.of(patch).keys()
            if not self._repo.history.is_ancestor(revert.id, patch) and self._undoes(patch, revert.id)
            if not self._revert_in_effect([revert])
        ]

    def merge_reverted_by(self, patch: Commit) -> str | None:
        """Return the merge that a patch says it reverts, if that brought in commits of upstream's."""
        repo, found = self._repo, _REVERTED_MERGE.search(patch.text)
        if not (found and (merge := repo.find(found[1]))):
            return None
        bases = {tuple(repo.history.merge_bases(one, self._revisions[0])) for one in repo.objects.commit(merge).parents}
        return merge if len(bases) > 1 else None

    @cached_property
    def _plain_reverts(self) -> list[LogEntry]:
        """The reverts that are no merges."""
        commits = self._repo.objects.commits([entry.id for entry in self._log.reverting])
        plain = [commit.id for commit in commits if len(commit.parents) == 1]
        self._repo.diffs.load(plain)
        return [self._log.by_id[commit] for commit in plain]

    def _undoes(self, patch: str, revert: str) -> bool:
        """Return whether a patch adds all the lines that a revert removes, and removes all that it adds."""
        diffs, objects = self._repo.diffs, self._repo.objects
        changes = diffs.of(revert)
        own = diffs.hunks(
            objects.parent_tree(objects.commit(patch)), patch, {path: diffs.of(patch)[path] for path in changes}
        )
        inverse = {path: change.inverse() for path, change in changes.items()}
        undoing = diffs.hunks(revert, objects.parent_tree(objects.commit(revert)), inverse)
        return any(undoing.values()) and all(signed_lines(undoing[path]) <= signed_lines(own[path]) for path in changes)

    def commit_with_title(self, title: str) -> str | None:
        """Return the id of an upstream commit with this title, if there is one."""
        entry = self._log.with_title(title)
        return entry.id if entry else None

    def _citations(self, commit: Commit, tag: Tag) -> dict[str, list[_Candidate]]:
        """Return the upstream commits that may hold each change that a patch cites.

        A key is the change's name as notes show it: "#123", or an abbreviated commit id.
        """
        log = self._log
        if picks := log.picks_of.get(commit.id):
            # Upstream picked this very commit, so what the commit cites does not matter.
            return {short(commit.id): _candidates(picks, messages.PICKED_BY_UPSTREAM)}
        cited: dict[str, list[_Candidate]] = {}
        for number in tag.prs:
            merges = log.by_pull_request.get(number, [])
            cited[f"#{number}"] = _candidates(merges, messages.PULL_REQUEST_MERGED, number=number)
        for origin in PICKED_FROM.findall(commit.text):
            itself = [log.by_id[origin]] if origin in log.by_id else []
            cited[short(origin)] = [
                *_candidates(itself, messages.PICKED_FROM_UPSTREAM),
                *_candidates(log.picks_of.get(origin, []), messages.PICKED_BY_UPSTREAM),
            ]
        return cited

    def _confirm(
        self, commit: Commit, tag: Tag, cited: dict[str, list[_Candidate]]
    ) -> tuple[dict[str, _Candidate], list[Note]]:
        """Return the first valid candidate of each cited change that has one, and the objections to those before it."""
        confirmed: dict[str, _Candidate] = {}
        objections: list[Note] = []
        for name, candidates in cited.items():
            for candidate in candidates:
                # A patch written on top of that commit does something that the commit does not.
                if self._repo.history.is_ancestor(candidate.entry.id, commit.id):
                    continue
                objection = self._objection(commit, tag, candidate.entry)
                if objection is None:
                    confirmed[name] = candidate
                    break
                objections.append(objection)
        return confirmed, objections

    def _objection(self, commit: Commit, tag: Tag, entry: LogEntry) -> Note | None:
        """Return why an upstream commit is no reason to drop the patch that cites it, or None if it is one."""
        change = self._with_merged_commits(entry)
        if revert := self._revert_in_effect(change) or self._revert_by_content(commit, entry):
            return messages.REVERTED_UPSTREAM(commit=entry.id, revert=revert.id)
        # "UPSTREAM: 123: Revert ..." undoes #123, unless #123 is itself a revert.
        if tag.says_revert and not any("revert" in part.message.lower() for part in change):
            return messages.REVERT_NOT_BACKPORT(commit=entry.id)
        return messages.FOLLOW_UP_NOT_BACKPORT(commit=entry.id) if self._only_takes_back(commit, entry) else None

    def _only_takes_back(self, patch: Commit, entry: LogEntry) -> bool:
        """Return whether a patch removes code that an upstream commit adds, and makes none of that commit's changes."""
        paths = self._repo.diffs.of(patch.id).keys()
        own, upstreams = (
            {line for hunks in self._changed_lines(commit, paths).values() for line in _signed_code(hunks)}
            for commit in (patch.id, entry.id)
        )
        return own.isdisjoint(upstreams) and any(sign < 0 and (1, line) in upstreams for sign, line in own)

    def _with_merged_commits(self, entry: LogEntry) -> list[LogEntry]:
        """Return a commit, followed by the commits that it brought in if it is a merge."""
        parents = self._repo.objects.commit(entry.id).parents
        return [entry] if len(parents) < 2 else self._repo.history.log(entry.id, f"^{parents[0]}")

    def _revert_in_effect(self, change: list[LogEntry]) -> LogEntry | None:
        """Return a later commit that reverts any commit of a change, and that has not been reverted in turn."""
        own_commits = {entry.id for entry in change}
        names = [name for entry in change for name in (entry.id, *pull_requests(entry))]
        for name in names:
            for revert in self._log.reverts_of(name):
                if revert.id in own_commits or self._repo.history.is_ancestor(revert.id, change[0].id):
                    continue
                if not self._revert_in_effect(self._with_merged_commits(revert)):
                    return revert
        return None

    def _revert_by_content(self, patch: Commit, entry: LogEntry) -> LogEntry | None:
        """Return a later commit that undoes exactly what an upstream commit did, whatever its message says."""
        repo, new_base = self._repo, self._revisions[0]
        tree = repo.objects.commit(new_base).tree
        merge = repo.merges.pick(patch, tree)
        if merge.tree == tree and not merge.conflicts:
            return None
        made = self._changed_lines(entry.id)
        undoing = {path: [(added, removed) for removed, added in hunks] for path, hunks in made.items()}
        later = repo.history.commits_changing(min(made), new_base, f"^{entry.id}") if any(made.values()) else []
        repo.diffs.load(later)
        for other in later:
            if repo.diffs.of(other).keys() == made.keys() and (lines := self._changed_lines(other)) in (made, undoing):
                # The newest decides, since upstream may have made the change again.
                return self._log.by_id.get(other) if lines == undoing else None
        return None

    def _changed_lines(
        self, commit_id: str, only: Set[str] | None = None
    ) -> dict[str, list[tuple[tuple[bytes, ...], tuple[bytes, ...]]]]:
        """Return the removed and the added lines of each hunk of a commit, by path and without line numbers."""
        diffs, objects = self._repo.diffs, self._repo.objects
        commit = objects.commit(commit_id)
        parent = objects.parent_tree(commit)
        changes = diffs.between(parent, commit.tree)
        by_path = diffs.hunks(
            parent, commit.tree, {path: changes[path] for path in changes if not only or path in only}
        )
        return {path: [(hunk.removed, hunk.added) for hunk in hunks] for path, hunks in by_path.items()}

    def _files_with_extra_lines(self, commit: Commit, entries: list[LogEntry]) -> list[str]:
        """Return the files in which a patch adds or removes a line that none of these upstream commits does."""
        diffs, objects = self._repo.diffs, self._repo.objects
        changes = diffs.of(commit.id)
        upstream_lines: dict[str, set[bytes]] = {}
        for entry in entries:
            other = objects.commit(entry.id)
            parent = objects.parent_tree(other)
            shared = {path: change for path, change in diffs.between(parent, other.tree).items() if path in changes}
            for path, hunks in diffs.hunks(parent, other.tree, shared).items():
                upstream_lines.setdefault(path, set()).update(signed_lines(hunks))
        shared = {path: changes[path] for path in upstream_lines}
        patch_hunks = diffs.hunks(objects.parent_tree(commit), commit.tree, shared)
        covered = {path for path in shared if signed_lines(patch_hunks[path]) <= upstream_lines[path]}
        return sorted(changes.keys() - covered)


def _signed_code(hunks: Iterable[tuple[Sequence[bytes], Sequence[bytes]]]) -> Iterator[tuple[int, bytes]]:
    """Yield each line of some hunks that has a word, behind -1 if it is removed and 1 if it is added."""
    for hunk in hunks:
        for sign, lines in zip((-1, 1), hunk, strict=True):
            yield from ((sign, line.strip()) for line in lines if re.search(rb"\w", line))


def _candidates(entries: list[LogEntry], template: NoteTemplate, **fields: object) -> list[_Candidate]:
    """Pair each upstream commit with the evidence that a template gives for it."""
    return [_Candidate(entry, template(commit=entry.id, subject=entry.subject, **fields)) for entry in entries]


def _combine(evidence: Iterable[Note]) -> Note:
    """Join one or more pieces of evidence into one note, without repeating any."""
    combined, *others = dict.fromkeys(evidence)
    for other in others:
        combined = messages.IN_SEVERAL_COMMITS(first=combined, second=other)
    return combined
