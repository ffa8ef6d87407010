"""The ledger: the lines by which the result differs from the expected tree, until causes strike them out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property, partial
from posixpath import join
from typing import Literal, NamedTuple

from ...core.git import Change, Changes, Merge, Repository
from ...core.go.derived import is_derived, is_go_vendor, vendoring_folder
from .claim import Edit
from .expected import Clash, Expected
from .lines import (
    EXISTS,
    Delta,
    LineReader,
    Lines,
    delta,
    inverse,
    is_module_file,
    is_reordered,
    is_significant,
    is_source,
    overlap,
    total,
)
from .lost_moves import lacks_move

Side = Literal["ours", "theirs"]


class Picks(NamedTuple):
    """The tree after some patches, and the merge of each."""

    tree: str
    merges: list[Merge]


class Account:
    """The unexplained differences of one file. Its content is read only when a cause asks for it."""

    def __init__(self, reader: LineReader, path: str, change: Change, expected: Expected) -> None:
        self._reader = reader
        self._expected = expected
        self.path = path
        # The file in the expected tree, and in the result.
        self.expected_entry, self.result_entry = change
        # Whether a cause accounts for the file as a whole, whatever it holds.
        self.is_settled = False
        # Whether a cause accounts for the order of its lines.
        self.may_be_reordered = False
        # The lines that any cause adds or removes, and so may have moved. None until a cause has changed the file.
        self._movable: set[bytes] | None = None

    @property
    def expected_lines(self) -> Lines:
        """The lines of the file in the expected tree."""
        return self._reader.of(self.path, self.expected_entry)

    @property
    def result_lines(self) -> Lines:
        """The lines of the file in the result."""
        return self._reader.of(self.path, self.result_entry)

    @property
    def is_whole_file_conflict(self) -> bool:
        """Whether the file is in conflict, and was not merged line by line."""
        return self.path in self._expected.whole_files

    @cached_property
    def clashes(self) -> list[Clash]:
        """The conflicts of the file."""
        whole = self._expected.whole_files.get(self.path, ())
        as_clashes = (Clash(*(self._reader.of(self.path, side) for side in stages)) for stages in whole)
        return [*self._expected.clashes.get(self.path, ()), *as_clashes]

    @cached_property
    def contested(self) -> set[bytes]:
        """The lines of all sides of the conflicts."""
        return {line for clash in self.clashes for side in clash for line in side}

    @cached_property
    def owed(self) -> Delta:
        """What the fork does in the conflicts, which the expected tree lacks."""
        return total(*(delta(clash.base, clash.fork) for clash in self.clashes))

    @cached_property
    def made_by_both(self) -> Delta:
        """The part of `owed` that upstream has made too, so that the result may have it once or twice."""
        return total(*map(_made_by_both, self.clashes))

    @cached_property
    def balance(self) -> Delta:
        """The lines that the result has too many of, or, if negative, too few. Causes take lines out of this."""
        return self.gap()

    def gap(self) -> Delta:
        """Return the balance as it is before any cause."""
        gap = total(delta(self.expected_lines, self.result_lines), inverse(self.owed))
        _strike(gap, inverse(self.made_by_both))
        return gap

    @property
    def is_open(self) -> bool:
        """Whether any line is unexplained."""
        return not self.is_settled and bool(self.balance)

    def explain(self, credit: Delta) -> Delta:
        """Strike out as much as a cause accounts for, and return the part of its `credit` that was not needed."""
        self._movable = {*(self._movable or ()), *credit}
        return _strike(self.balance, credit)

    def explain_if(self, is_explained: Callable[[bytes, int], bool]) -> None:
        """Strike out each line for which a test holds. The test is given the line and its count in the balance."""
        if credit := {line: count for line, count in self.balance.items() if is_explained(line, count)}:
            self.explain(credit)

    def has_unexplained_order(self) -> bool:
        """Return whether lines have moved with no cause, or have not moved as the fork moved them in a conflict."""
        if self.is_settled or self.may_be_reordered:
            return False
        if is_reordered(self.expected_lines, self.result_lines, {*(self._movable or ()), *self.contested}):
            return True
        if self._movable is None and not self.clashes:
            # With equal lines in equal order, only spacing or the final line feed is left to differ.
            return self.expected_lines == self.result_lines and not is_module_file(self.path)
        moves = (clash for clash in self.clashes if is_reordered(clash.base, clash.fork))
        return (
            any(is_reordered(clash.fork, self.result_lines, self._movable or ()) for clash in moves)
            or self.lacks_move()
        )

    def lacks_move(self) -> bool:
        """Return whether lines that the fork moves, at a conflict, are in their old order."""
        clashes = self._expected.clashes.get(self.path, [])
        versions = ([self._reader.at(tree, self.path) for tree in change] for change in self._expected.merged)
        return bool(clashes) and any(
            lacks_move(base, fork, self.result_lines, clashes, self._movable or set()) for base, fork in versions
        )


def _made_by_both(clash: Clash) -> Delta:
    """Return the part of the fork's change in a conflict that upstream has made too."""
    fork, upstream = delta(clash.base, clash.fork), delta(clash.base, clash.upstream)

    def adds(change: Delta) -> bool:
        return any(count > 0 and is_significant(line) for line, count in change.items())

    if adds(upstream) and not adds(fork):
        # Upstream may only have reworded what the fork removes, and then the removal is still to be made.
        return {}
    return {line: overlap(count, upstream.get(line, 0)) for line, count in fork.items()}


def _strike(balance: Delta, credit: Delta) -> Delta:
    """Take out of `balance` what it has in common with `credit`, and return the rest of `credit`."""
    rest: Delta = {}
    for line, count in credit.items():
        if used := overlap(count, balance.get(line, 0)):
            balance[line] -= used
            if not balance[line]:
                del balance[line]
        if used != count:
            rest[line] = count - used
    return rest


def _may_rename(changes: Changes) -> bool:
    return any(old is None for old, _ in changes.values()) and any(new is None for _, new in changes.values())


class Ledger:
    """An account for each file that differs from the expected tree, or that is in conflict there."""

    def __init__(self, repo: Repository, expected: Expected, result: str) -> None:
        self.repo = repo
        self.reader = LineReader(repo)
        self.expected = expected
        # Gives the part of a patch's change to a file for which the patch's absence is no excuse.
        self.must_stay: Callable[[str, str], Delta] = lambda _patch, _path: {}
        # Gives the new path of each file that is renamed between two trees, by its old path.
        self.renames = cache(partial(repo.diffs.renames, skipped_folder="vendor"))
        self._picks = cache(self._pick_plainly)
        self._result = result
        self._vanished: dict[str, dict[bytes, list[str]]] = {}
        self._go_vendors: dict[str, bool] = {}
        self._first_names: dict[tuple[str, str], dict[str, str]] = {}
        self._histories: dict[tuple[str, ...], tuple[set[str], list[str]]] = {}
        changes = repo.diffs.between(expected.tree, result) if expected.tree != result else {}
        for path in (expected.clashes.keys() | expected.whole_files.keys()) - changes.keys():
            entry = repo.objects.file(result, path)
            changes[path] = Change(entry, entry)
        self.accounts = {path: Account(self.reader, path, changes[path], expected) for path in sorted(changes)}

    def _pick_plainly(self, tree: str, patches: tuple[str, ...], side: Side | None) -> Picks:
        objects, merges = self.repo.objects, self.repo.merges
        found: list[Merge] = []
        for commit in objects.commits(patches):
            found.append(merges.plain(objects.parent_tree(commit), tree, commit.tree))
            tree = merges.take_side(found[-1], side) if side else found[-1].tree
        return Picks(tree, found)

    def plain_picks(self, edit: Edit, side: Side | None) -> Picks:
        """Return what git alone makes of a commit's patches, with one side of each conflict or else with markers."""
        return self._picks(edit.before, tuple(patch.commit for patch in edit.patches), side)

    def is_go_vendor(self, folder: str) -> bool:
        """Return whether a folder of the result has a `vendor` that Go writes."""
        if folder not in self._go_vendors:
            self._go_vendors[folder] = is_go_vendor(self.repo, self._result, folder)
        return self._go_vendors[folder]

    def is_source(self, path: str) -> bool:
        """Return whether people write code in a file. That includes one in a `vendor` which is not Go's."""
        folder = vendoring_folder(path)
        if folder is None:
            return is_source(path)
        # A forecast, or a result without the fork's vendor commit, may lack the list by which Go's folder is known.
        return not (self.is_go_vendor(folder) or self.repo.objects.file(self._result, join(folder, "go.mod")))

    def first_name(self, start: str, tree: str, path: str) -> str:
        """Return the name that a file of `tree` had in `start`, or its own if git sees no rename."""
        if self.repo.objects.file(start, path):
            return path
        if (start, tree) not in self._first_names:
            self._first_names[start, tree] = {new: old for old, new in self.renames(start, tree).items()}
        return self._first_names[start, tree].get(path, path)

    def later_name(self, start: str, tree: str, path: str) -> str:
        """Return the name that a file of `start` has in `tree`, or its own if git sees no rename."""
        is_gone = self.repo.objects.file(start, path) and not self.repo.objects.file(tree, path)
        return self.renames(start, tree).get(path, path) if is_gone else path

    def with_other_names(self, names: Iterable[str], patches: Iterable[str]) -> list[str]:
        """Return some names of a file, and those from and to which the `patches` rename it, taken in order."""
        objects, found = self.repo.objects, list(names)
        for patch in patches:
            changes = self.repo.diffs.of(patch)
            if any(name in changes and not all(changes[name]) for name in found) and _may_rename(changes):
                moves = self.renames(objects.parent_tree(objects.commit(patch)), patch).items()
                found += [name for move in moves if not {*move}.isdisjoint(found) for name in move]
        return found

    def commits_changing(self, paths: Collection[str], *revisions: str) -> list[str]:
        """Return the commits that change any of the paths, oldest first, among others that were asked for before."""
        known, commits = self._histories.get(revisions, (set[str](), list[str]()))
        if not known.issuperset(paths):
            known = known.union(paths)
            commits = self.repo.history.commits_changing_any(sorted(known), *revisions)
            self.repo.diffs.load(commits)
            self._histories[revisions] = known, commits
        return commits

    def open_accounts(self) -> list[Account]:
        """Return the accounts that have unexplained lines."""
        return [account for account in self.accounts.values() if account.is_open]

    def unsettled(self, paths: Iterable[str]) -> list[Account]:
        """Return the accounts of these paths, except those that a cause accounts for as a whole."""
        return [account for path in paths if (account := self.accounts.get(path)) and not account.is_settled]

    def explain_replacement(self, made: Changes, patches: Collection[str], only: Collection[str] | None = None) -> None:
        """Account for the changes `made` standing in for those of `patches`, in all files or in `only` these."""
        replaced = {patch: self.repo.diffs.of(patch) for patch in patches}
        paths = {path for changes in (made, *replaced.values()) for path in changes} if only is None else only
        for account in self.unsettled(paths):
            path = account.path
            changes = [made[path]] if path in made else []
            absences = [self.absence(patch, path) for patch in replaced if path in replaced[patch]]
            account.explain(total(*(self.reader.delta(path, change) for change in changes), *absences))
            changes += [patch[path].inverse() for patch in replaced.values() if path in patch]
            sides = ((self.reader.of(path, side) for side in change) for change in changes)
            account.may_be_reordered |= any(is_reordered(old, new) for old, new in sides)

    def absence(self, patch: str, path: str) -> Delta:
        """Return what a file may lack for being without a patch."""
        return total(inverse(self.reader.delta(path, self.repo.diffs.of(patch)[path])), self.must_stay(patch, path))

    def explain_move(self, source: Account, destination: Account) -> None:
        """Strike out the lines that one file lacks and the other has too many of, and the reverse."""
        moved = dict(source.balance)
        rest = inverse(destination.explain(inverse(moved)))
        source.explain({line: count - rest.get(line, 0) for line, count in moved.items()})

    def explain_under_other_names(self, patch: str, only: Collection[str] | None = None) -> None:
        """Account for the absence of a patch's changes in the files that have another name in the result."""
        unspent: dict[str, Delta] = {}
        for account in self.open_accounts():
            if only is None or account.path in only:
                for name in self.former_names(patch, account.path, account.balance):
                    credit = unspent[name] if name in unspent else self.absence(patch, name)
                    unspent[name] = account.explain(credit)

    def former_names(self, patch: str, path: str, lines: Collection[bytes]) -> list[str]:
        """Return the names by which a patch may know a file in which it changes some of `lines`, the likeliest first.

        They are the paths of the patch that neither tree has any more. Renames in `vendor` are not followed.
        """
        if is_derived(path) or path in self.repo.diffs.of(patch) or not (vanished := self._vanished_files(patch)):
            return []
        telling = [line for line in lines if is_significant(line) and line != EXISTS] or lines
        votes = Counter(name for line in telling for name in vanished.get(line, ()))
        return [name for name, _ in votes.most_common()] if votes and not self.repo.objects.file(patch, path) else []

    def _vanished_files(self, patch: str) -> dict[bytes, list[str]]:
        """Return the files of a patch that neither tree has, by each line that it changes in them."""
        if patch not in self._vanished:
            by_line = self._vanished[patch] = {}
            for path, change in self.repo.diffs.of(patch).items():
                if not (is_derived(path) or path in self.accounts or self.repo.objects.file(self._result, path)):
                    for line in self.reader.delta(path, change):
                        by_line.setdefault(line, []).append(path)
        return self._vanished[patch]
