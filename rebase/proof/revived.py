"""Deletions that had no effect because the other side moved the lines. Git takes both sides to have deleted them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from posixpath import splitext
from typing import NamedTuple

from ...core.git import Change, Changes, Entry
from ...core.go.derived import is_derived
from ..model import Patch
from .causes.people import left_out_by_choice
from .causes.trails import is_test_or_prose
from .claim import Claim
from .decided import decided_lines, was_resolved
from .ledger import Ledger
from .lines import Lines, hunks, is_code, is_import, is_module_file, telling_words, words
from .shared_bases import changed_by_both

# Lines this long together are unlikely to be written again in another file by chance.
_RARE_LENGTH = 40
_NAME_LENGTH = 7
_FILE_STARTS = (b"package ", b"import (")
# A comment that tells a generator what to make, such as a rule of RBAC.
_MARKER = b"// +kubebuilder:"
# The name is the last part of the path, other than a major version.
_BLANK_IMPORT = re.compile(rb'(?:import |\t)_ "(?:[^"]*?/)??(?P<name>[^"/]+?)(?:[./]v\d+)?"')
# These rules merge what both sides did, and so decide nothing about a file as a whole.
_MERGING_RULES = ("deleted", "imports", "go-lines", "recorded")

# How often a file has each line of code.
_Counts = Counter[bytes]


class Revived(NamedTuple):
    """Lines that one side deletes from a file, and that the result has in another place."""

    # The patch that deletes them or, if upstream does, the one that moves them.
    patch: str
    old_path: str
    path: str
    lines: Lines
    is_upstreams: bool


class _Sides(NamedTuple):
    """The trees of a merge in which one side may have moved what the other deletes."""

    base: str
    deleting: str
    moving: str
    # The revisions that select the commits of the moving side.
    history: Sequence[str]


class _Deletion(NamedTuple):
    """A run of lines that one side deletes from a file."""

    path: str
    lines: Lines
    # Those of the lines that are code, without their indentation and comments.
    code: Set[bytes]
    # Whether other code stands in their place.
    is_replaced: bool = False

    @property
    def is_rare(self) -> bool:
        """Whether its code is unlikely to be written again by chance."""
        return sum(map(len, self.code)) >= _RARE_LENGTH

    def is_lost(self, old: _Counts, new: _Counts) -> bool:
        """Return whether a version of a file lacks most of this code, by length, compared with another."""
        return sum(len(line) for line in self.code if new[line] < old[line]) * 2 > sum(map(len, self.code))


def revived_lines(ledger: Ledger, claim: Claim) -> Iterable[Revived]:
    """Return each deletion of either side that the result lacks, unless a person has seen to those lines."""
    return {(found.path, *found.lines): found for found in _revived(ledger, claim)}.values()


def _revived(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    plan = claim.plan
    picks = {one.commit for one in claim.patches if one.reason == "upstream" and "carry" not in one.subject.lower()}
    for before, after, files, undoing in changed_by_both(ledger, claim):
        left_out = undoing.union(left_out_by_choice(claim))
        searches = {False: _Sides(before, after, plan.onto.commit, plan.upstream_range)}
        if plan.fork:
            searches[True] = _Sides(before, plan.onto.commit, after, (plan.branch.commit, f"^{plan.fork_point}"))
        for is_upstreams, sides in searches.items():
            changes = {
                path: Change(base, (ours if is_upstreams else theirs) or _renamed(ledger, sides, path))
                for path, (base, ours, theirs) in files.items()
            }
            for path, line in _moved_imports(ledger, claim.result, sides, changes):
                deletion = _Deletion(path, [line], {_bare(line)})
                if patch := _undecided_patch(ledger, claim, deletion, [], left_out):
                    yield Revived(patch, path, path, [line], is_upstreams)
            search = _Search(ledger, claim.result, sides, changes)
            for deletion in search.deletions:
                places, excused = list(search.places(deletion)), left_out
                if not places:
                    # After upstream has made a patch's very deletion, it is free to write such code again.
                    places, excused = search.places_by_name(deletion), left_out if is_upstreams else left_out | picks
                if places and (patch := _undecided_patch(ledger, claim, deletion, places, excused)):
                    yield from (Revived(patch, deletion.path, place, deletion.lines, is_upstreams) for place in places)


def _renamed(ledger: Ledger, sides: _Sides, path: str) -> Entry | None:
    """Return the deleting side's version of a file that it has under another name, if it has one."""
    name = ledger.renames(sides.base, sides.deleting).get(path)
    return ledger.repo.objects.file(sides.deleting, name) if name else None


def _moved_imports(ledger: Ledger, result: str, sides: _Sides, changes: Changes) -> Iterator[tuple[str, bytes]]:
    """Yield each blank import of the result whose package one side does without, and the other gave a new path."""

    def imports(lines: Iterable[bytes]) -> dict[bytes, bytes]:
        return {line: found["name"] for line in lines if (found := _BLANK_IMPORT.match(line))}

    for path, change in changes.items():
        made = ledger.reader.delta(path, change) if path.endswith(".go") else {}
        removed, added = (imports(line for line, count in made.items() if count * sign > 0) for sign in (-1, 1))
        if names := set(removed.values()) - set(added.values()):
            old, moved, kept = (imports(ledger.reader.at(tree, path)) for tree in (sides.base, sides.moving, result))
            left = {name for line, name in removed.items() if line not in moved}
            yield from (
                (path, line) for line in kept if line in moved and line not in old and kept[line] in names & left
            )


class _Search:
    """Looks for the lines that one side deletes from some files."""

    def __init__(self, ledger: Ledger, result: str, sides: _Sides, changes: Changes) -> None:
        self._ledger = ledger
        self._repo = ledger.repo
        self._result = result
        self._sides = sides
        self._changes = changes
        self._histories: dict[str, list[str]] = {}
        self._rare: dict[tuple[bytes, str], bool] = {}
        self._counts: dict[tuple[str, str], _Counts] = {}

    @cached_property
    def deletions(self) -> list[_Deletion]:
        """The deletions in the changes of the deleting side."""
        return [found for path, change in self._changes.items() for found in _deletions(self._ledger, path, change)]

    def places(self, deletion: _Deletion) -> Iterator[str]:
        """Yield the files of the result that have a deletion's code because the other side moved it."""
        path, sides = deletion.path, self._sides
        name = self._file_names(path)[-1]
        moved = self._count(sides.moving, name)
        base = self._count(sides.base, path)
        if deletion.is_lost(base, moved) and (files := list(self._other_files(deletion))):
            yield from files
            return
        if deletion.is_replaced or deletion.is_lost(base, moved):
            return
        wanted, expected, result = (
            self._count(tree, name) for tree in (sides.deleting, self._ledger.expected.tree, self._result)
        )
        if deletion.is_lost(moved, expected) or deletion.is_lost(moved, result) or not deletion.is_lost(result, wanted):
            return
        removal = self._removal(deletion)
        # If the other side made the deletion too, what it added later is a change of its own.
        if removal is None or not self._repo.objects.file(removal, path):
            yield name

    def places_by_name(self, deletion: _Deletion) -> list[str]:
        """Return the files that have a form of a line which both sides took from its place, going by a rare name in it.

        That needs no history, so the code may have moved in parts or in several steps, and been reworded on its way.
        """
        own = self._file_names(deletion.path)[-1]
        base, moved = self._count(self._sides.base, deletion.path), self._count(self._sides.moving, own)
        places = {
            path
            for line in deletion.code
            for word in (_names(line) if moved[line] < base[line] else ())
            for path, gained in self._gained.get(word, ())
            if _has_most_words(line, words([gained])) and self._is_rare(word, own)
        }
        return sorted(path for path in places if is_test_or_prose(own) or not is_test_or_prose(path))

    def _is_rare(self, word: bytes, own: str) -> bool:
        """Return whether the deleting side has a word in at most one of the files in which the result differs."""
        if (word, own) not in self._rare:
            files = (old.id for path, (old, _) in self._differing.items() if old and old.is_file and path != own)
            self._rare[word, own] = sum(word in data for data in self._repo.objects.read_many(files)) <= 1
        return self._rare[word, own]

    def _other_files(self, deletion: _Deletion) -> Iterator[str]:
        """Yield the files that gained a deletion's code as it left its own or, if the code is rare, before that."""
        if not self._is_distinct(deletion):
            return
        holders = {name for line in deletion.code for name in self._holders.get(line, ())}
        gainers = [name for name in sorted(holders) if self._gains(deletion, self._sides.deleting, self._result, name)]
        removal = self._removal(deletion) if gainers else None
        if removal is None:
            return
        start = (
            self._sides.base if deletion.is_rare else self._repo.objects.parent_tree(self._repo.objects.commit(removal))
        )
        for name in gainers:
            earlier_name = self._ledger.first_name(removal, self._result, name)
            if self._gains(deletion, start, removal, earlier_name):
                yield name

    def _is_distinct(self, deletion: _Deletion) -> bool:
        """Return whether a deletion's code can be told from other code of its file."""
        old = self._count(self._sides.base, deletion.path)
        return deletion.is_rare or any(old[line] == 1 for line in deletion.code)

    def _gains(self, deletion: _Deletion, old_tree: str, new_tree: str, path: str) -> bool:
        """Return whether a file has gained a deletion's code between two trees, which a mere rename does not do."""
        new = self._count(new_tree, path)
        if not deletion.is_lost(new, self._count(old_tree, path)):
            return False
        return deletion.is_lost(new, self._count(old_tree, self._ledger.first_name(old_tree, new_tree, path)))

    def _removal(self, deletion: _Deletion) -> str | None:
        """Return the first commit of the moving side that leaves a deletion's file without its code."""
        path = deletion.path
        names = self._file_names(path)
        if path not in self._histories:
            self._histories[path] = self._repo.history.commits_changing_any(names, *self._sides.history)
        for commit in self._histories[path]:
            parent = self._repo.objects.parent_tree(self._repo.objects.commit(commit))
            if all(
                deletion.is_lost(
                    *(sum((self._count(tree, name) for name in names), _Counts()) for tree in (old, commit))
                )
                for old in (parent, self._sides.base)
            ):
                return commit
        return None

    def _renames(self) -> dict[str, str]:
        return self._ledger.renames(self._sides.base, self._sides.moving)

    def _file_names(self, path: str) -> list[str]:
        """Return a file's name in the base, and the one that the moving side has for it if that is another."""
        is_renamed = not self._repo.objects.file(self._sides.moving, path) and path in self._renames()
        return [path, self._renames()[path]] if is_renamed else [path]

    def _count(self, tree: str, path: str) -> _Counts:
        if (tree, path) not in self._counts:
            self._counts[tree, path] = Counter(_code(self._ledger.reader.at(tree, path)))
        return self._counts[tree, path]

    @cached_property
    def _differing(self) -> Changes:
        """The source files in which the result differs from the deleting side."""
        changes = self._repo.diffs.between(self._sides.deleting, self._result)
        return {path: change for path, change in changes.items() if not (is_derived(path) or is_module_file(path))}

    @cached_property
    def _holders(self) -> dict[bytes, list[str]]:
        """Those of these files that have a deleted line, by the line."""
        wanted = {line for deletion in self.deletions for line in deletion.code}
        endings = {splitext(deletion.path)[1] for deletion in self.deletions}
        holders: dict[bytes, list[str]] = {}
        for path, (_, entry) in self._differing.items():
            if entry and splitext(path)[1] in endings:
                for line in wanted.intersection(map(_bare, self._ledger.reader.of(path, entry))):
                    holders.setdefault(line, []).append(path)
        return holders

    @cached_property
    def _gained(self) -> dict[bytes, list[tuple[str, bytes]]]:
        """The lines of code with which a name from a deleted line is new in a file, with that file, by the name."""
        wanted = {word for deletion in self.deletions for line in deletion.code for word in _names(line)}
        sides, reader = self._sides, self._ledger.reader
        gained: dict[bytes, list[tuple[str, bytes]]] = {}
        for path, (old, new) in self._differing.items():
            lines = reader.of(path, new)
            found = wanted & words([b"\n".join(lines)])
            found -= words([b"\n".join(reader.of(path, old))]) if found else found
            if found and not old:
                found -= words(reader.at(sides.deleting, self._ledger.first_name(sides.deleting, self._result, path)))
            for line in _code(lines) if found else ():
                for word in found & words([line]):
                    gained.setdefault(word, []).append((path, line))
        return gained


def _deletions(ledger: Ledger, path: str, change: Change) -> Iterator[_Deletion]:
    """Yield the runs of lines that a change deletes, and that it neither rewords nor has elsewhere in the file."""
    if not any(
        count < 0 and (is_code(line) or _MARKER in line) for line, count in ledger.reader.delta(path, change).items()
    ):
        return
    old, new = (ledger.reader.of(path, side) for side in change)
    old_code, new_code = _code(old), _code(new)
    counts = Counter(old_code), Counter(new_code)
    for hunk in hunks(old, new):
        written = words(new_code[at] for at in hunk.new)
        removed = [
            at
            for at in hunk.old
            if not written or (_is_telling(old_code[at]) and not _has_most_words(old_code[at], written))
        ]
        deletion = _Deletion(path, [old[at] for at in removed], {old_code[at] for at in removed} - {b""}, bool(written))
        if deletion.is_lost(*counts):
            yield deletion


def _names(line: bytes) -> set[bytes]:
    """Return the words of a line that are long enough to be particular to it."""
    return {word for word in words([line]) if len(word) >= _NAME_LENGTH}


def _is_telling(line: bytes) -> bool:
    """Return whether a line is more than boilerplate, such as `return err`."""
    return len(telling_words([line])) > 1


def _has_most_words(line: bytes, written: Set[bytes]) -> bool:
    own = words([line])
    return 2 * sum(map(len, own & written)) >= sum(map(len, own))


def _undecided_patch(
    ledger: Ledger, claim: Claim, deletion: _Deletion, places: Sequence[str], left_out: Set[str]
) -> str | None:
    """Return the last patch that removes any of the lines, or else changes their file, unless a person has decided."""
    path, diffs = deletion.path, ledger.repo.diffs
    changing = [patch for patch in reversed(claim.live_patches) if path in diffs.of(patch.commit)]

    def removes(patch: Patch) -> bool:
        made = ledger.reader.delta(path, diffs.of(patch.commit)[path])
        return any(made.get(line, 0) < 0 for line in deletion.lines if _bare(line) in deletion.code)

    for patch in [*filter(removes, changing), *changing][:1]:
        rules = (file.rule for file in patch.automatic if file.path == path)
        if patch.commit in left_out or any(rule not in _MERGING_RULES for rule in rules):
            return None
        decided = decided_lines(ledger, claim, [path, *places]) if was_resolved(patch, path) else ()
        if not deletion.is_lost(Counter(map(_bare, decided)), Counter()):
            return patch.commit
    return None


def _bare(line: bytes) -> bytes:
    """Return a line without its indentation and the comment that ends it."""
    return line.strip().partition(b" // ")[0].partition(b" # ")[0].strip()


def _code(lines: Lines) -> Sequence[bytes]:
    """Return each line without its indentation, or empty if it is no code or one that any file may have."""
    code: list[bytes] = []
    in_comment = False
    for line in lines:
        text = line.strip()
        in_comment = in_comment or text == b"/*" or text.startswith(b"/* ")
        # An import for its side effects is the only trace of what it does.
        is_common = line.startswith(_FILE_STARTS) or (is_import(line) and b'_ "' not in line)
        counts = text.startswith(_MARKER) or (is_code(line) and not (in_comment or is_common))
        code.append(_bare(line) if counts else b"")
        in_comment = in_comment and b"*/" not in text
    return code
