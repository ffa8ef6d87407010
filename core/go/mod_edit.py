"""Editing a go.mod or go.work while keeping the comments and the layout of all that does not change."""

from collections import defaultdict
from collections.abc import Iterable

from .mod import Directive, GoMod

# The lines of the three sides of a conflict, or nothing.
_Conflict = list[list[str]]


class GoModEditor:
    """Collects edits to a parsed go.mod or go.work, and renders the edited text.

    The parsed file never changes, so its directives and their line numbers stay valid through any number of edits.
    It must have Unix line endings. For example, to require another version of a module:

        file = mod.parse(data)
        old = next(directive for directive in file.of("require") if directive.words[0] == "k8s.io/api")
        editor = GoModEditor(file)
        editor.replace(old, old._replace(spelling="k8s.io/api v0.33.0"))
        data = editor.render()

    A directive is written from its `verb`, its `spelling` and its comments.
    """

    def __init__(self, file: GoMod) -> None:
        self._file = file
        # By line number: the lines that take that line's place, and the lines that go in above it.
        self._replaced: dict[int, list[str]] = {}
        self._inserted: dict[int, list[str]] = defaultdict(list)
        self._appended: list[str] = []
        # By line number, and at the end: our lines, the base's and the patch's.
        self._conflicts: dict[int, _Conflict] = {}
        self._appended_conflict: _Conflict = []

    def remove(self, directive: Directive) -> None:
        """Remove one of the file's directives, with the comment lines above it."""
        for number in range(_first_line(directive), directive.line + 1):
            self._replaced[number] = []

    def replace(self, old: Directive, new: Directive) -> None:
        """Write `new` in the place of one of the file's directives. The comments are replaced too."""
        self.remove(old)
        self._replaced[old.line] = _format(new, in_block=old.block is not None)

    def add(self, directive: Directive) -> None:
        """Add a directive at its sorted place in the first block of its kind, or else at the end of the file.

        Direct and indirect requirements are different kinds, as `go mod tidy` keeps them in separate blocks. Directives
        that go to the same place keep the order in which they were added.
        """
        peers = [peer for peer in self._file.of(directive.verb) if peer.block is not None]
        block = next((peer.block for peer in peers if peer.is_indirect == directive.is_indirect), None)
        if block is None:
            self.append(_format(directive, in_block=False))
            return
        following = next((peer for peer in peers if peer.block == block and peer.key > directive.key), None)
        closing_line = self._file.blocks[block]
        self._inserted[_first_line(following) if following else closing_line] += _format(directive, in_block=True)

    def mark_conflict(self, base: Directive | None, ours: Directive | None, theirs: Directive | None) -> None:
        """Put three versions of a directive between conflict markers, in the place of `ours` or else at the end."""
        in_block = ours is not None and ours.block is not None
        sides = [_format(side, in_block=in_block) if side else [] for side in (ours, base, theirs)]
        if ours is None:
            self._appended_conflict = _joined(self._appended_conflict, sides)
        else:
            self.remove(ours)
            self._conflicts[_first_line(ours)] = sides

    def append(self, lines: Iterable[str]) -> None:
        """Add lines, such as a whole block, at the end of the file and after a blank line."""
        self._appended += ["", *lines]

    def render(self) -> bytes:
        """Return the file with all the edits made."""
        lines: list[str] = []
        # Conflicts with no line between them share their markers.
        conflict: _Conflict = []
        for number, line in enumerate(self._file.lines):
            if plain := [*self._inserted.get(number, []), *self._replaced.get(number, [line])]:
                lines += [*_marked(conflict), *plain]
                conflict = []
            conflict = _joined(conflict, self._conflicts.get(number, []))
        edited = "\n".join([*lines, *_marked(conflict)]).rstrip("\n")
        ending = [*self._appended, *_marked(self._appended_conflict), ""]
        return "\n".join([edited, *ending]).encode(errors="surrogateescape")


def _joined(first: _Conflict, second: _Conflict) -> _Conflict:
    return [[*one, *other] for one, other in zip(first, second, strict=True)] if first and second else first or second


def _marked(conflict: _Conflict) -> list[str]:
    if not conflict:
        return []
    ours, base, theirs = conflict
    return ["<<<<<<< HEAD", *ours, "||||||| base", *base, "=======", *theirs, ">>>>>>> patch"]


def _first_line(directive: Directive) -> int:
    """Return the number of a directive's first line, counting the comment lines above it."""
    return directive.line - len(directive.above)


def _format(directive: Directive, *, in_block: bool) -> list[str]:
    """Return the lines of a directive and its comments. In a block they are indented, and the verb is left out."""
    line = directive.spelling if in_block else f"{directive.verb} {directive.spelling}"
    if directive.comment:
        line += f" {directive.comment}"
    indent = "\t" if in_block else ""
    return [indent + text for text in (*directive.above, line)]
