"""Finding the lines of a dropped patch that a commit on another branch wrote too.

    base --- D ---.
       |           M        D and C make one change, which the fork has once. Dropping D is no reason for it to go.
       '---- C ---'

The commits come from git and not from a plan, so it makes no difference whether C is called superseded.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial

from ...core.git import Change, Commit, Repository
from ...core.go.derived import is_derived
from .diffing import hunks
from .lines import EXISTS, Delta, LineReader, Lines, is_significant, total

# What stands before the title of a subject, such as `UPSTREAM: <carry>: ` or `UPSTREAM: 123: `.
_TAGS = re.compile(r"^(?:\s*(?:<[^>]*>:?|[A-Z\d, ]+:))*\s*")


class SharedLines:
    """The commits that a fork has on top of `old_base`, and that `onto` lacks."""

    def __init__(
        self, repo: Repository, old_base: str, tip: str, onto: str, is_unwanted: Callable[[Commit], bool]
    ) -> None:
        """`is_unwanted` tells the commits that a person wants dropped, whose lines nobody asks for."""
        self._repo = repo
        self._reader = LineReader(repo)
        self._old_base = old_base
        self._tip = tip
        self._range = (tip, f"^{old_base}", f"^{onto}")
        self._is_unwanted = is_unwanted
        self._renames = cache(partial(repo.diffs.renames, skipped_folder="vendor"))
        self._upstream_bases = cache(partial(repo.history.merge_bases, onto))
        self._beside = cache(self._written_beside)

    def common_paths(self, dropped: str) -> set[str]:
        """Return the paths of a patch that a wanted commit on another branch changes too."""
        own = self._repo.diffs.of(dropped)
        return {path for commit in self._beside(dropped) for path in own.keys() & self._repo.diffs.of(commit.id).keys()}

    def of(self, dropped: str, path: str, counts: Callable[[Commit], bool] = lambda _commit: True) -> Delta:
        """Return the part of a patch's change to a file that a wanted commit made too, and that the tip still has.

        `counts` narrows down the commits that change the file.
        """
        others = [
            (commit, found)
            for commit in self._beside(dropped)
            for found in self._changes_to(commit, dropped, path)
            if counts(commit)
        ]
        if not others:
            return {}
        read, change = partial(self._reader.of, path), self._repo.diffs.of(dropped)[path]
        old, new = map(read, change)
        tip = read(self._repo.objects.file(self._tip, self._name_in(self._tip, dropped, path)))
        added, removed = set[int](), set[int]()
        for commit, other in others:
            adds, removes = _made_too(old, new, read(other.old), read(other.new), tip)
            if (adds or removes) and not self._was_picked_again(commit):
                added |= adds - self._kept_twice(dropped, commit, path, {at: new[at] for at in adds})
                removed |= removes
        shared = Counter(new[at] for at in added)
        shared.subtract(old[at] for at in removed)
        # A branch may have taken its own change back, and a line that is only moved is in no balance.
        theirs, own = total(*(self._reader.delta(path, other) for _, other in others)), self._reader.delta(path, change)
        return {
            line: min(count, own[line], key=abs)
            for line, count in shared.items()
            if count * theirs.get(line, 0) > 0 and count * own.get(line, 0) > 0
        }

    def _kept_twice(self, dropped: str, other: Commit, path: str, lines: dict[int, bytes]) -> set[int]:
        """Return the places of those `lines` of which the merge of two commits has each side's copy.

        Such a line only looks shared, as a common one does in two blocks that touch.
        """
        history = self._repo.history
        merges = history.commits("--merges", "--ancestry-path", self._tip, f"^{dropped}") if lines else ()
        merge = next((self._repo.objects.commit(one) for one in merges if self._has(one, other.id)), None)
        if merge is None or len(merge.parents) != 2 or len(bases := history.merge_bases(*merge.parents)) != 1:
            return set()
        merged, base, *sides = (
            Counter(self._reader.at(commit, self._name_in(commit, dropped, path)))
            for commit in (merge.id, *bases, *merge.parents)
        )

        def is_kept_twice(line: bytes) -> bool:
            gains = [side[line] - base[line] for side in sides]
            return min(gains) > 0 and merged[line] - base[line] >= sum(gains)

        return {at for at, line in lines.items() if is_kept_twice(line)}

    def _written_beside(self, dropped: str) -> list[Commit]:
        """Return the wanted commits that are neither before a patch nor after it."""
        repo, later = self._repo, {dropped}
        beside: list[Commit] = []
        for commit in map(repo.objects.commit, repo.history.commits(*self._range, f"^{dropped}")):
            if later.intersection(commit.parents):
                later.add(commit.id)
            elif len(commit.parents) < 2 and not self._is_unwanted(commit):
                beside.append(commit)
        repo.diffs.load(commit.id for commit in beside)
        return beside

    def _changes_to(self, commit: Commit, dropped: str, path: str) -> Iterator[Change]:
        """Yield what a commit does to a dropped patch's file, which it may know by another name."""
        changes, file = self._repo.diffs.of(commit.id), self._repo.objects.file
        if path in changes and (changes[path].new or not file(dropped, path)):
            yield changes[path]
        elif is_derived(path):
            # Renames in `vendor` are not followed.
            return
        elif path in changes:
            # To remove a file is not to share an edit of it, but the commit may have moved it and made the edit.
            moved = changes.get(self._name_in(commit.id, dropped, path))
            if moved and moved.new:
                yield Change(changes[path].old, moved.new)
        elif not file(commit.id, path):
            edited = [name for name, sides in changes.items() if all(sides) and not is_derived(name)]
            lines = self._reader.delta(path, self._repo.diffs.of(dropped)[path]).keys()
            # Looking for renames is slow, so a file must first have one of the lines.
            alike = (name for name in edited if not file(dropped, name))
            alike = (
                name for name in alike if any(map(is_significant, lines & self._reader.delta(name, changes[name])))
            )
            yield from (changes[name] for name in alike if name == self._name_in(commit.id, dropped, path))

    def _name_in(self, commit: str, dropped: str, path: str) -> str:
        """Return the name that a dropped patch's file has in another commit."""
        file = self._repo.objects.file
        is_gone = not is_derived(path) and file(dropped, path) and not file(commit, path)
        return self._renames(dropped, commit).get(path, path) if is_gone else path

    def _was_picked_again(self, commit: Commit) -> bool:
        """Return whether a commit has a copy on a newer upstream, which says what is still wanted of it."""
        history, title = self._repo.history, _TAGS.sub("", commit.subject)
        others = history.log(*self._range, f"^{commit.id}", "--no-merges", "--fixed-strings", f"--grep={title}")
        copies = (other.id for other in others if _TAGS.sub("", other.subject) == title)
        bases = (
            base for copy in copies for base in (self._old_base, *self._upstream_bases(copy)) if self._has(copy, base)
        )
        return any(not self._has(commit.id, base) for base in bases)

    def _has(self, commit: str, ancestor: str) -> bool:
        return self._repo.history.is_ancestor(ancestor, commit)


def _made_too(old: Lines, new: Lines, other_old: Lines, other_new: Lines, tip: Lines) -> tuple[set[int], set[int]]:
    """Return the places in `new` of the lines that two changes add, and those in `old` of the ones that both remove.

    Only what the `tip` still has counts.
    """
    own = hunks(old, new)
    added = {at for hunk in own for at in hunk.new if is_significant(new[at])} & _kept(new, tip).keys()
    removed = {at for hunk in own for at in hunk.old if is_significant(old[at])} - _kept(old, tip).keys()
    in_new, in_old, in_tip = _kept(other_new, new), _kept(other_old, old), _kept(other_new, tip)
    adds, removes = set[int](), set[int]()
    for hunk in hunks(other_old, other_new):
        written = [at for at in hunk.new if is_significant(other_new[at]) and other_new[at] != EXISTS]
        # A hunk whose new lines a merge rejected does not ask for its old ones to go.
        if not written or any(at in in_tip for at in written):
            adds.update(in_new[at] for at in hunk.new if at in in_new)
            removes.update(in_old[at] for at in hunk.old if at in in_old)
    return adds & added, removes & removed


def _kept(old: Lines, new: Lines) -> dict[int, int]:
    """Return the place in `new` of each line that it has kept, by its place in `old`."""
    changed = hunks(old, new)
    gone, come = {at for hunk in changed for at in hunk.old}, {at for hunk in changed for at in hunk.new}
    places = (at for at in range(len(old)) if at not in gone), (at for at in range(len(new)) if at not in come)
    return dict(zip(*places, strict=True))
