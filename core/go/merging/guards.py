"""When two changes that are close together may not simply both be made."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice

from tree_sitter import Node

from .. import syntax
from ..declarations import is_local
from ..duplicates import duplicates, shared_values
from .edits import Edit, Side
from .source import Line, Source

# Two insertions that share this part of the smaller one's words are probably one change, made in two ways.
_RESEMBLANCE = 0.6
_JUMPS = {b"return", b"continue", b"break", b"goto", b"panic", b"Exit", b"Fatal", b"Fatalf"}


def may_adjoin(first: Side, edit: Edit, second: Side, other: Edit) -> bool:
    """Return whether two edits of different lines may both be made, although no unchanged line is between them."""
    if edit.is_insertion or other.is_insertion:
        # Next to a deletion or a rewrite of another length, the place that the insertion was meant for is gone.
        if (other if edit.is_insertion else edit).growth:
            return False
    elif edit.growth > 0 and other.growth > 0:
        # Each may be adding at the boundary.
        return False
    gains = _gained(first, edit), _gained(second, other)
    # A new line may never be reached, or be meant for a path that has ended, if the other side now jumps there.
    if max(edit.growth, other.growth) > 0 and (
        resemble(*gains) or _now_jumps(first, edit) or _now_jumps(second, other)
    ):
        return False
    if _replaces_owner(first, edit, second, other) or _replaces_owner(second, other, first, edit):
        return False
    return is_in_place(first, edit) and is_in_place(second, other)


def _replaces_owner(side: Side, edit: Edit, other_side: Side, other: Edit) -> bool:
    """Return whether an edit takes away the name of the entry or the field whose body or comment another changes.

    That may be a rename. It may also be another entry that looks alike, for which the change was not meant.
    """
    run = [edit]
    if edit.old.stop == other.old.start:
        for earlier in reversed(side.edits):
            if earlier.old and earlier.old.stop == run[0].old.start:
                run.insert(0, earlier)
        names = _words(_open_keys([line for one in run for line in side.removed(one)]))
    else:
        ends = (*other_side.removed(other)[-1:], *other_side.lines(other)[-1:])
        code = (line._replace(tokens=line.tokens[:1]) for line in side.removed(edit) if not _is_comment(line))
        names = _words(islice(code, 1) if any(map(_is_comment, ends)) else ())
    return not names <= _words(line for one in run for line in side.lines(one))


def _open_keys(lines: Sequence[Line]) -> Iterator[Line]:
    """Yield those of some lines that start an entry of a map which the later ones do not close."""
    for at, line in enumerate(lines):
        depths = accumulate(depth for later in lines[at + 1 :] for depth in later.depths)
        if [token.kind for token in line.tokens[-2:]] == [":", "{"] and all(depth >= 0 for depth in depths):
            yield line


def _is_comment(line: Line) -> bool:
    return [token.kind for token in line.tokens] == ["comment"]


def is_in_place(side: Side, edit: Edit) -> bool:
    """Return whether an edit leaves its code where it was: in the same block, and not moved to another place."""
    old, new = side.removed(edit), side.lines(edit)
    indents = ([line.indent for line in lines if line.tokens] for lines in (old, new))
    before, after = indents
    if before and after and (before[0], before[-1]) != (after[0], after[-1]):
        return False
    gone = _telling(old) - _telling(new)
    return not any(gone & _telling(side.lines(other)) for other in side.edits if gone and other != edit)


def is_unordered(nodes: Sequence[Node]) -> bool:
    """Return whether these siblings mean the same wherever they stand among the others."""
    parent = nodes[0].parent if nodes else None
    match parent.type if parent else None:
        case "source_file":
            return all(syntax.text(syntax.field(node, "name")) != "init" for node in nodes)
        case "field_declaration_list" | "interface_type":
            return True
        case "literal_value":
            return all(node.type == "keyed_element" for node in syntax.parts(parent))
        case "var_spec_list":
            return not is_local(nodes[0])
        case "const_declaration":
            # With iota, a constant's place is its value.
            values = [syntax.field(spec, "value") for spec in syntax.parts(parent)]
            return all(values) and not any(node.type == "iota" for node in syntax.walk(parent))
        case _:
            return False


def splits_a_comment(side: Side, insertion: Edit) -> bool:
    """Return whether a comment ends an insertion or is right above it. The other side's lines could then take it."""
    lines = side.source.lines
    return _is_comment(lines[insertion.new.start - 1]) or _is_comment(lines[insertion.new.stop - 1])


def resemble(first: Iterable[Line], second: Iterable[Line]) -> bool:
    """Return whether two runs of lines have much the same names and literals."""
    one, other = _words(first), _words(second)
    return bool(one and other) and len(one & other) >= _RESEMBLANCE * min(len(one), len(other))


def uses_a_removed_name(side: Side, other: Side) -> bool:
    """Return whether a side writes a name that the base has and the other side no longer does."""
    removed = _names(side.base.lines) - _names(other.source.lines)
    return any(removed & _names(side.lines(edit)) for edit in side.edits)


def is_sound(merged: bytes, ours: Source, theirs: Source) -> bool:
    """Return whether a merged file parses, and has nothing twice that neither side had twice."""
    root = syntax.parse(merged)
    if root.has_error:
        return False
    repeated = _repeated(root)
    return not repeated or repeated <= _repeated(ours.root) | _repeated(theirs.root)


def _repeated(root: Node) -> set[tuple[str, str]]:
    return {found.key for found in (*duplicates(root), *shared_values(root))}


def _now_jumps(side: Side, edit: Edit) -> bool:
    """Return whether an edit makes an old line, or writes a new one, that leaves the block which it is in."""

    def jumps(lines: list[Line]) -> bool:
        depth = min((len(line.indent) for line in lines if line.tokens), default=0)
        return any(token.text in _JUMPS for line in lines if len(line.indent) == depth for token in line.tokens[:3])

    return jumps(side.lines(edit)) and not jumps(side.removed(edit))


def _gained(side: Side, edit: Edit) -> list[Line]:
    """Return the lines of an edit, with only the tokens that the lines which it replaces lack."""
    old = {token.text for line in side.removed(edit) for token in line.tokens}
    return [line._replace(tokens=tuple(t for t in line.tokens if t.text not in old)) for line in side.lines(edit)]


def _telling(lines: Iterable[Line]) -> set[bytes]:
    """Return those lines, without indentation, that are unlikely to be written twice by chance."""
    return {line.key.strip() for line in lines if len(_words([line]) - {b"err"}) > 1}


def _words(lines: Iterable[Line]) -> set[bytes]:
    return {token.text.lower() for line in lines for token in line.tokens if token.is_word}


def _names(lines: Iterable[Line]) -> set[bytes]:
    return {token.text for line in lines for token in line.tokens if token.is_name}
