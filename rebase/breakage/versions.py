"""The fork's Go code before and after a rebase, and how a place in one is found in the other."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import pairwise

from tree_sitter import Node

from ...core.git import Change, Repository
from ...core.go import syntax
from ...core.go.declarations import enclosing_name
from ...core.go.packages import GoFile, GoTree
from ...core.go.references import NAME_TYPES, Resolver, is_plain
from ..model import Patch, Plan


class Versions:
    """The old branch, the new base and the rebased tree."""

    def __init__(self, repo: Repository, plan: Plan, patches: Sequence[Patch], tree: str) -> None:
        self._repo = repo
        self._old_tip = plan.branch.commit
        self._tree = tree
        self.carried = [patch for patch in patches if patch.action != "drop"]
        self.old = GoTree(repo, self._old_tip)
        self.upstream, self.new = (GoTree(repo, side, beside=self.old) for side in (plan.onto.commit, tree))
        self.old_names, self.new_names = Resolver(self.old), Resolver(self.new)
        self._rows, self._identifiers = cache(_rows_by_words), cache(_identifiers_by_text)
        self._changed_sources = cache(self._find_changed_sources)

    def old_file(self, path: str) -> GoFile | None:
        """Return the old branch's version of a rebased file, whatever its name was."""
        return self.old.file(path) or self.old.file(self._old_paths.get(path, path))

    @cached_property
    def _old_paths(self) -> dict[str, str]:
        renames = self._repo.diffs.renames(self._old_tip, self._tree, skipped_folder="vendor")
        return {new: old for old, new in renames.items()}

    def may_differ(self, file: GoFile, name: Node, old: GoFile) -> bool:
        """Return whether an identifier may refer to something else than it did in the old file.

        In an unchanged file, a plain name can do so only if another file of the folder that spells it has changed.
        """
        if file is not old or not is_plain(name):
            return True
        return (name.text or b"") in self._changed_sources(file.folder)

    def _find_changed_sources(self, folder: str) -> bytes:
        """Return both versions of each Go file of a folder that the rebase has changed, as one text."""
        return b"\n".join(file.source for file in {*self.old.files(folder)} ^ {*self.new.files(folder)})

    def counterpart(self, file: GoFile, name: Node, old: GoFile) -> Node | None:
        """Return the same identifier on the same line of code in the old file, if possible in the same function.

        If a person has edited the line, it is one in the same function, after the same operand if it has one.
        """
        line = line_of(file, name.start_point.row).split()
        rows = self._rows(old).get(tuple(line), ())
        place = _place(name)
        namesakes = [node for node in self._identifiers(old).get(name.text, ()) if node.type == name.type]
        if rows:
            twins = [node for node in namesakes if node.start_point.row in rows and _place(node) == place]
        else:
            twins = [node for node in namesakes if _role(node) == _role(name)]
        return min(twins, key=lambda node: enclosing_name(node) != enclosing_name(name), default=None)

    def writer_of(self, file: GoFile, row: int) -> str | None:
        """Return the carried patch that adds a line to a file, under its new name or its old one.

        Of several, it is the last of those that add the line next to the most of its present neighbours.
        """
        above, line, below = (b" ".join(line_of(file, at).split()) for at in (row - 1, row, row + 1))
        scores: dict[str, int] = {}
        for commit, change in self._changes_to(file.path):
            texts = (self._repo.objects.read(side.id) if side and side.is_file else b"" for side in change)
            before, after = ([b" ".join(own.split()) for own in text.split(b"\n")] for text in texts)
            if after.count(line) > before.count(line):
                gained = Counter(pairwise(after)) - Counter(pairwise(before))
                scores[commit] = ((above, line) in gained) + ((line, below) in gained)
        return max(scores, key=lambda commit: scores[commit], default=None)

    def _changes_to(self, path: str) -> Iterator[tuple[str, Change]]:
        """Yield each carried patch that changes a file, newest first, with its change across any rename."""
        objects, diffs = self._repo.objects, self._repo.diffs
        for patch in reversed(self.carried):
            changes = diffs.of(patch.commit)
            old = None if path in changes else self.old_file(path)
            name = old.path if old else path
            if (change := changes.get(name)) is None:
                continue
            if change.old is None and any(other.new is None for other in changes.values()):
                parent = objects.parent_tree(objects.commit(patch.commit))
                renames = diffs.renames(parent, patch.commit, skipped_folder="vendor")
                path = next((source for source, target in renames.items() if target == name), name)
                change = Change(changes[path].old, change.new)
            yield patch.commit, change


def line_of(file: GoFile, row: int) -> bytes:
    """Return one line of a file, counted from 0, or nothing if the file is shorter."""
    return b"".join(file.lines[row : row + 1])


def _rows_by_words(file: GoFile) -> dict[tuple[bytes, ...], set[int]]:
    rows: dict[tuple[bytes, ...], set[int]] = {}
    for row, line in enumerate(file.lines):
        rows.setdefault(tuple(line.split()), set()).add(row)
    return rows


def _identifiers_by_text(file: GoFile) -> dict[bytes | None, list[Node]]:
    names: dict[bytes | None, list[Node]] = {}
    for node in syntax.walk(file.root):
        if node.type in NAME_TYPES:
            names.setdefault(node.text, []).append(node)
    return names


def _role(name: Node) -> tuple[str, str, str]:
    """Return what holds an identifier: the top-level declaration, the kind of expression, and any selector."""
    kind = name.parent.type if name.parent else ""
    is_selector = kind in ("selector_expression", "qualified_type")
    return enclosing_name(name), kind, syntax.text(name.parent) if is_selector else ""


def _place(name: Node) -> int:
    """Count the tokens before an identifier on its line."""
    row = name.start_point.row
    outer = next((node for node in syntax.ancestors(name) if node.start_point.row < row), name)
    return sum(node.start_point.row == row and node.start_byte < name.start_byte for node in syntax.tokens(outer))
