"""Finding what a change would leave of a branch's adapted copy of a commit that the change takes back.

Git's replay removes only the original's lines. So git also reverts the copy, on the tree that picking gives. Whatever
that still changes is left of the copy, unless it is something else that the copy did along the way.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from difflib import get_close_matches
from functools import cache, cached_property
from posixpath import basename
from typing import NamedTuple

from ....core.file_kinds import ending
from ....core.git import Change, Changes, Commit, Entry, Hunk, Repository
from ....core.github.pull_requests import PICKED_FROM
from ....core.go.derived import SUM_FILES
from .originals import Original, copied_originals
from .text import Text, words

# A word tells one change from another if it is this long, and its file had it no more often than this before.
_MIN_LENGTH, _MAX_USES = 4, 3
_KEYWORDS = frozenset(b"bool break const continue else error false func import none return self string true".split())
_PROSE = re.compile(
    r"\.(?:md|rst|adoc)$|(?:^|/)(?:change-?logs?|changes|news|release-?notes)(?:\.txt|(?:\.d)?/.*\.(?:txt|ya?ml))?$",
    re.IGNORECASE,
)


class _Edit(NamedTuple):
    """A line of code that a commit adds or deletes."""

    is_added: bool
    line: bytes


class Remains(NamedTuple):
    """What a copy did in place of a change that is taken back, and where that is left."""

    copy: Commit
    # The lines that it added, by its own name for their file.
    lines: dict[str, set[bytes]]
    # Those of them that are not likely to be in other code too.
    marked: set[bytes]
    # The files in which git's revert of the copy would still undo some of it.
    left_in: set[str]


class AdaptedCopies:
    """The copies that a branch has of the commits that a change takes back."""

    def __init__(
        self,
        repo: Repository,
        text: Callable[[Entry | None], Text],
        hunks: Callable[[tuple[bytes, ...], tuple[bytes, ...]], list[Hunk]],
        change: Commit,
    ) -> None:
        """`text` reads a file, and `hunks` compares two lists of lines."""
        self._repo = repo
        self._text = text
        self._hunks = hunks
        self._change = change

    def remains(self, tip: str, picked_tree: Callable[[], str]) -> Iterator[Remains]:
        """Yield what is left of each copy. `picked_tree` gives the branch with the change, and is called lazily."""
        picked_tree = cache(picked_tree)
        made = self._repo.diffs.of(self._change.id)
        paths = [path for path, (old, new) in made.items() if old and self._count(old) - self._count(new)]
        for original in copied_originals(self._repo, self._change, paths, tip):
            for copy, edits, keys in self._stand_ins(original):
                if wanted := _joined(edits.values()).keys():
                    added = {path: {edit.line for edit in some if edit.is_added} for path, some in edits.items()}
                    marked = {edit.line for edit in wanted if not keys or keys & _words([edit])}
                    yield Remains(copy, added, marked, set(self._left_in(picked_tree(), copy, wanted, keys)))

    def _stand_ins(self, original: Original) -> Iterator[tuple[Commit, dict[str, Counter[_Edit]], set[bytes]]]:
        """Yield each copy with its edits that stand for what is taken back, and the words that mark those."""
        by_path = self._edits_of(original.commit)
        written = _joined(by_path.values())
        undone = {edit for edit in written if _Edit(not edit.is_added, edit.line) in self._own_edits}
        if not (undone or original.is_named):
            return
        copies = [(copy, self._copied_edits(copy, original.commit, by_path.keys())) for copy in original.copies]
        copied = _joined(some for _, edits in copies for some in edits.values())
        lines = {edit.line for edit in written}
        adds_its_own = any(edit.is_added and edit.line not in lines for edit in self._own_edits)
        if not original.is_named and (adds_its_own or undone != written.keys()):
            # Ordinary work on the commit's lines concerns only the copy's other wording of those very lines.
            reworded = {edit for edit in undone - copied.keys() if edit.is_added}
            own = {edit for edit in copied.keys() - written.keys() if _closest(edit, written) in reworded}
            yield from ((copy, _only(edits, own), set[bytes]()) for copy, edits in copies)
            return

        kept = self._kept(original.commit) & written.keys()
        taken = written.keys() - kept
        keys = self._key_words(original.commit, by_path, taken) - _words(edit for edit in kept if edit.is_added)
        own = {edit for edit in copied.keys() - written.keys() if _closest(edit, written) not in kept}
        marked = {edit for edit in own | (taken & copied.keys()) if keys & _words([edit])}
        lacking = taken - copied.keys()
        marked |= {edit for edit in own if _closest(edit, written) in lacking}
        related = marked | {edit for edit in taken if 0 < copied[edit] <= written[edit]}
        shown = keys & _words(marked - written.keys())
        matched = {_closest(edit, lacking) for edit in marked - written.keys()}
        if any(edit not in matched and not shown & _words([edit]) for edit in lacking):
            # The copy makes a part of the change in an unknown way, so any of its own edits may be that part.
            endings = {ending(path) for path, some in by_path.items() if not lacking.isdisjoint(some)}
            alike = _joined(some for _, edits in copies for path, some in edits.items() if ending(path) in endings)
            doubtful = own & alike.keys() if alike or related else own
            related |= doubtful
            for copy, edits in copies:
                keys |= self._key_words(copy, edits, doubtful)
        yield from ((copy, _only(edits, related), keys) for copy, edits in copies)

    def _left_in(self, tree: str, copy: Commit, edits: Set[_Edit], keys: Set[bytes]) -> Iterator[str]:
        """Yield the files of a tree in which reverting a copy undoes one of some edits, or a later form of one."""
        changes, conflicts = self._reverting(copy, tree)
        keys = keys & _words(edit for edit in edits if edit.is_added)
        for path, change in changes.items():
            # A file that the branch has deleted since has nothing of the copy.
            if path in conflicts and change.new is None:
                continue
            hunks = self._hunks_of(change)
            is_reworded = path in conflicts and any(keys & (words(h.added) - words(h.removed)).keys() for h in hunks)
            if is_reworded or not edits.isdisjoint(_edits(hunks)):
                yield path

    def _reverting(self, commit: Commit, tree: str) -> tuple[Changes, Set[str]]:
        """Return what a tree has that git's revert of a commit takes away, by force if need be, and what conflicts."""
        objects, merges = self._repo.objects, self._repo.merges
        merge = merges.pick(objects.commit(objects.scaffold(objects.parent_tree(commit))), tree, commit.tree)
        return self._repo.diffs.between(merges.take_side(merge, "theirs"), tree), merge.conflicts.keys()

    def _kept(self, original: Commit) -> set[_Edit]:
        """Return the edits of a commit that the change leaves in place, as a partial revert does."""
        changes, conflicts = self._reverting(original, self._change.tree)
        found = ((path, edit) for path, change in changes.items() for edit in _edits(self._hunks_of(change)))
        return {edit for path, edit in found if edit.is_added or path not in conflicts}

    def _copied_edits(self, copy: Commit, original: Commit, paths: Set[str]) -> dict[str, Counter[_Edit]]:
        """Return the edits of a copy, without its own prose and what it has from the other commits that it names."""
        repo = self._repo
        named = (found for name in PICKED_FROM.findall(copy.text) if (found := repo.find(name)))
        others = [one for one in named if one not in repo.objects.boundary and self._is_apart(one, original.id)]
        foreign = _joined(some for one in others for some in self._edits_of(repo.objects.commit(one)).values())
        edits = self._edits_of(copy).items()
        return {path: some - foreign for path, some in edits if path in paths or not _PROSE.search(path)}

    def _is_apart(self, commit: str, original: str) -> bool:
        """Return whether a commit is other work on the change's own line: not the original, nor merged with it."""
        history, parents = self._repo.history, self._repo.objects.commit(original).parents
        if not history.is_ancestor(commit, self._change.parents[0]):
            return False
        if history.is_ancestor(commit, original):
            return bool(parents) and history.is_ancestor(commit, parents[0])
        return len(self._repo.objects.commit(commit).parents) < 2

    def _key_words(self, commit: Commit, by_path: dict[str, Counter[_Edit]], edits: Set[_Edit]) -> set[bytes]:
        """Return the words of some of a commit's edits that were rare in their files before."""
        keys: set[bytes] = set()
        for path, some in by_path.items():
            if not _PROSE.search(path) and (found := _words(edits & some.keys())):
                uses = words(self._text(self._repo.objects.file(self._repo.objects.parent_tree(commit), path)).code)
                keys.update(word for word in found if len(word) >= _MIN_LENGTH and uses[word] <= _MAX_USES)
        return {word for word in keys if word.lower() not in _KEYWORDS}

    @cached_property
    def _own_edits(self) -> set[_Edit]:
        """The lines that the change has more or fewer of, in all its files together."""
        changes = self._repo.diffs.of(self._change.id).values()
        old, new = (Counter(line for one in changes for line in self._text(one[side]).code) for side in (0, 1))
        return {*(_Edit(True, line) for line in new - old), *(_Edit(False, line) for line in old - new)}

    def _edits_of(self, commit: Commit) -> dict[str, Counter[_Edit]]:
        changes = self._repo.diffs.between(self._repo.objects.parent_tree(commit), commit.tree).items()
        return {path: _edits(self._hunks_of(change)) for path, change in changes if basename(path) not in SUM_FILES}

    def _hunks_of(self, change: Change) -> list[Hunk]:
        return self._hunks(self._text(change.old).code, self._text(change.new).code)

    def _count(self, entry: Entry | None) -> Counter[bytes]:
        return Counter(self._text(entry).code)


def _edits(hunks: Iterable[Hunk]) -> Counter[_Edit]:
    """Count the edits of some hunks. A line that is rewritten counts only in its new form."""
    edits: Counter[_Edit] = Counter()
    for hunk in hunks:
        edits.update(_Edit(True, line) for line in hunk.added)
        is_shorter = len(hunk.added) < len(hunk.removed)
        edits.update(_Edit(False, line) for line in hunk.removed if is_shorter or not _is_like(line, hunk.added))
    return edits


def _is_like(line: bytes, others: Iterable[bytes]) -> bool:
    return not words([line]).keys().isdisjoint(words(others))


def _joined(parts: Iterable[Counter[_Edit]]) -> Counter[_Edit]:
    return Counter(edit for part in parts for edit in part.elements())


def _only(by_path: dict[str, Counter[_Edit]], edits: Set[_Edit]) -> dict[str, Counter[_Edit]]:
    return {path: Counter(edits & some.keys()) for path, some in by_path.items()}


def _words(edits: Iterable[_Edit]) -> set[bytes]:
    return set(words(edit.line for edit in edits))


def _closest(edit: _Edit, others: Iterable[_Edit]) -> _Edit | None:
    """Return the edit that reads most like one, if any is alike."""
    found = get_close_matches(edit.line, [other.line for other in others if other.is_added == edit.is_added], n=1)
    return _Edit(edit.is_added, found[0]) if found else None
