"""What a person's answer leaves out of a patch, so that its record is not used where it would leave out more.

People drop a patch's line because the target has it already. On a target without that copy, the same edit loses it.
The same goes for a line of the target that they remove because the file has it twice.
Lines are known by digests, which records store, so what goes into one must never change.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from functools import cached_property
from typing import NamedTuple

from ...core.file_kinds import ending
from ...core.git import Change, Commit, Entry, Merge, Repository
from ...core.go.derived import is_derived
from ..proof import is_significant


class Omission(NamedTuple):
    """A line that a patch adds or deletes, and for which an answer does not."""

    path: str
    line: str
    is_added: bool
    # How often the answer's file has the line.
    copies: int

    def is_worse_than(self, copies: int) -> bool:
        """Return whether the file is further from what the patch wants than one with so many copies."""
        return self.copies < copies if self.is_added else self.copies > copies


class Losses:
    """Compares answers to a conflict with the patch."""

    def __init__(self, repo: Repository, patch: Commit, merge: Merge) -> None:
        self._repo = repo
        self._patch = patch
        self._merge = merge

    def lines(self, entry: Entry | None) -> Counter[str]:
        """Count a file's significant lines, whatever their spacing. Its mode is one more, and so is binary content."""
        if entry is None:
            return Counter()
        data = self._repo.objects.read(entry.id) if entry.is_file else b"\0"
        content = [b"\0" + entry.id.encode()] if b"\0" in data else filter(is_significant, data.split(b"\n"))
        return Counter(map(_digest, (b"\0" + entry.mode.encode(), *content)))

    def of_tree(self, tree: str) -> list[Omission]:
        """Return what a tree leaves out of the patch."""
        return self.of_files({path: new for path, (_, new) in self._repo.diffs.between(self._offered, tree).items()})

    def of_files(self, files: Mapping[str, Entry | None]) -> list[Omission]:
        """Return what some files leave out of the patch. None is a file that is deleted."""
        added, deleted = self._changed
        found: list[Omission] = []
        for path, entry in files.items():
            offered, kept = self.lines(self._repo.objects.file(self._offered, path)), self.lines(entry)
            found += (Omission(path, line, True, kept[line]) for line in offered - kept if line in added)
            found += (Omission(path, line, False, kept[line]) for line in kept - offered if line in deleted)
        return found

    def removes_last_copy(self, path: str, answer: Entry | None, earlier: Entry | None) -> bool:
        """Return whether an answer removes a line of which an `earlier` one left a copy in the file or the block."""
        target, kept, then = map(self._by_block, (self._repo.objects.file(self._unopposed, path), answer, earlier))
        return not then.isdisjoint(target - kept)

    def _by_block(self, entry: Entry | None) -> set[tuple[bytes | None, str]]:
        """Return each significant line of a text file twice: by itself, and with the unindented line above it."""
        data = self._repo.objects.read(entry.id) if entry and entry.is_file else b""
        found: set[tuple[bytes | None, str]] = set()
        block = None
        for line in filter(is_significant, data.split(b"\n") if b"\0" not in data else ()):
            is_indented = line[:1].isspace()
            found |= {(None, _digest(line)), (block if is_indented else None, _digest(line))}
            block = block if is_indented else line
        return found

    def copies_elsewhere(self, omissions: Iterable[Omission], tree: str) -> dict[str, list[str]]:
        """Return the omitted lines that are new in another file of the same kind in `tree`, by that file."""
        gone = [one for one in omissions if one.is_added and not one.copies and not is_derived(one.path)]
        if not gone:
            return {}
        wanted, endings = {one.line for one in gone}, {ending(one.path) for one in gone}
        holders: dict[str, str] = {}
        for path, (old, new) in self._repo.diffs.between(self._repo.objects.parent_tree(self._patch), tree).items():
            if wanted and ending(path) in endings and not is_derived(path):
                # A line that was there before the patch is a common one, and no copy of the patch's.
                wanted.difference_update(self.lines(old))
                holders |= dict.fromkeys(wanted.intersection(self.lines(new)) - holders.keys(), path)
        by_file: dict[str, list[str]] = {}
        for line in sorted(wanted & holders.keys()):
            by_file.setdefault(holders[line], []).append(line)
        return by_file

    def totals(self, changes: Iterable[Change]) -> tuple[Counter[str], Counter[str]]:
        """Count the lines that some changes add, and those that they delete."""
        added, deleted = Counter[str](), Counter[str]()
        for change in changes:
            old, new = map(self.lines, change)
            added.update(new - old)
            deleted.update(old - new)
        return added, deleted

    @cached_property
    def _offered(self) -> str:
        """The tree with all of the patch."""
        return self._repo.merges.take_side(self._merge, "theirs")

    @cached_property
    def _unopposed(self) -> str:
        """The tree with all of the target, and with what the patch changes outside its conflicts."""
        return self._repo.merges.take_side(self._merge, "ours")

    @cached_property
    def _changed(self) -> tuple[Set[str], Set[str]]:
        added, deleted = self.totals(self._repo.diffs.of(self._patch.id).values())
        return added.keys(), deleted.keys()


def _digest(line: bytes) -> str:
    return hashlib.sha256(b" ".join(line.split())).hexdigest()[:16]
