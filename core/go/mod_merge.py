"""A three-way merge of go.mod or go.work by directive rather than by line.

Git sees a conflict whenever both sides change neighbouring lines, which in a list of requirements is nearly always.
Here, only changes to the same directive can conflict. As in a rebase, "ours" is upstream and "theirs" is the patch.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..notes import Note
from . import messages
from . import mod as gomod
from .mod import Directive, GoMod, Key
from .mod_edit import GoModEditor
from .mod_family import LEADERS, aligned_family, pins_kubernetes

# These verbs state a minimum version, so the higher of two versions satisfies both sides.
_MINIMUM_VERSION_VERBS = ("require", "go", "toolchain")


class ModMergeError(Exception):
    """The file cannot be merged by directive, so a person must merge it. `reason` says why."""

    def __init__(self, reason: Note) -> None:
        super().__init__(str(reason))
        self.reason = reason


class ModMerge(NamedTuple):
    """A merged go.mod or go.work."""

    # Each disputed directive is between conflict markers.
    text: bytes
    # Why each of those is disputed.
    disputes: list[Note]
    # The `go` line that the patch lowers to, if upstream's has been kept instead.
    overruled_go: str | None = None
    # Whether a `replace` of a Kubernetes module was raised to the release of the others.
    is_aligned: bool = False


def merge_module_file(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Return the text of `merge_directives`, or raise ModMergeError if any directive is disputed."""
    merged = merge_directives(base, ours, theirs)
    if merged.disputes:
        raise ModMergeError(merged.disputes[0])
    return merged.text


def merge_directives(base: bytes, ours: bytes, theirs: bytes, old_upstream: bytes | None = None) -> ModMerge:
    """Make the changes to upstream's text (`ours`) that the patch (`theirs`) makes to `base`.

    In a rebase, `old_upstream` is the file on which the fork rests. `base` has the fork's earlier patches too, and so
    can't show what upstream itself did.

    Raises ModMergeError if a side cannot be parsed, or if a comment that the patch adds would be lost.
    """
    base_file, our_file, their_file = map(_parse, (base, ours, theirs))
    in_base, in_ours, in_theirs = map(_by_key, (base_file, our_file, their_file))
    before = in_base if old_upstream is None else _by_key(_parse(old_upstream))
    merged: dict[Key, Directive | None] = dict(in_ours)
    disputes: dict[Key, Note] = {}
    overruled_go = None
    for key in in_theirs | in_base:
        sides = _Sides(in_base.get(key), in_ours.get(key), in_theirs.get(key), before.get(key))
        if old_upstream is not None and sides.theirs and _lowers_go_against_upstream(key, sides):
            overruled_go = sides.theirs.words[0]
            continue
        try:
            merged[key] = _merge_directive(key, sides)
        except ModMergeError as error:
            disputes[key] = error.reason
    family = aligned_family(in_base, in_ours, in_theirs, merged) if disputes.keys().isdisjoint(LEADERS) else {}
    family = {key: member for key, member in family.items() if key not in disputes}
    merged |= family

    editor = GoModEditor(our_file)
    added: list[Directive] = []
    for key, new in merged.items():
        current = in_ours.get(key)
        if _content(new) == _content(current):
            continue
        if current and new:
            editor.replace(current, new)
        elif current:
            editor.remove(current)
        elif new:
            added.append(new)
    base_comments = set(_other_comments(base_file))
    _add_directives(editor, added, their_file, base_comments)

    accounted_for = base_comments | set(_other_comments(gomod.parse(editor.render())))
    accounted_for.update(line for key in disputes if key in in_theirs for line in in_theirs[key].above)
    for comment in _other_comments(their_file):
        if comment not in accounted_for:
            raise ModMergeError(messages.MERGE_COMMENT_LOST(comment=comment))
    for key in disputes:
        editor.mark_conflict(in_base.get(key), in_ours.get(key), in_theirs.get(key))
    text = editor.render()
    text = text.replace(b"\n", b"\r\n") if b"\r\n" in ours else text
    return ModMerge(text, list(disputes.values()), overruled_go, bool(family))


class _Sides(NamedTuple):
    """The versions of one directive. None stands for one that is absent."""

    base: Directive | None
    ours: Directive | None
    theirs: Directive | None
    old_upstream: Directive | None


def _version(directive: Directive | None) -> gomod.Order | None:
    return gomod.order(directive.words[-1]) if directive else None


def _lowers_go_against_upstream(key: Key, sides: _Sides) -> bool:
    """Return whether the patch lowers the `go` line and upstream raises it. Upstream's code may then need its own."""
    base, ours, theirs, before = map(_version, sides)
    if key != ("go",) or not (base and ours and theirs and before):
        return False
    return theirs < base and ours > max(base, before)


def _parse(data: bytes) -> GoMod:
    try:
        return gomod.parse(data.replace(b"\r\n", b"\n"))
    except gomod.GoModError as error:
        raise ModMergeError(messages.MERGE_UNPARSABLE(problem=error)) from error


def _by_key(file: GoMod) -> dict[Key, Directive]:
    """Index a file's directives. One may be repeated, but only with the same value."""
    by_key: dict[Key, Directive] = {}
    for directive in file.directives:
        first = by_key.setdefault(directive.key, directive)
        if first.words != directive.words:
            raise ModMergeError(messages.MERGE_DUPLICATE(directive=" ".join(directive.key)))
    return by_key


def _other_comments(file: GoMod) -> Iterator[str]:
    """Yield the comments that are not on a directive's own line."""
    directive_lines = {directive.line for directive in file.directives}
    for number, line in enumerate(file.lines):
        if number not in directive_lines and "//" in line:
            yield line[line.index("//") :].strip()


def _content(directive: Directive | None) -> object:
    """Return what a directive and its comments say, without its place in the file, for comparing."""
    return (directive.words, directive.comment, directive.above) if directive else None


def _merge_directive(key: Key, sides: _Sides) -> Directive | None:
    """Merge the versions of one directive. The result is None if it is to be absent."""
    base, ours, theirs, _ = sides
    if _content(theirs) in (_content(base), _content(ours)):
        return ours
    if _content(ours) == _content(base):
        return theirs
    # Both sides changed something, so the value and the comments are merged separately.
    winner = _merge_value(key, sides)
    if not (winner and ours and theirs):
        return winner
    base_comment = base.comment if base else ""
    base_above = base.above if base else ()
    # "// indirect" is written by Go, not by the patch's author, so it never replaces upstream's comment.
    comment = ours.comment if theirs.comment in ("// indirect", base_comment) else theirs.comment
    added_above = [line for line in theirs.above if line not in ours.above and line not in base_above]
    return winner._replace(comment=comment, above=(*ours.above, *added_above))


def _merge_value(key: Key, sides: _Sides) -> Directive | None:
    """Return the side whose value wins, whatever its comments are."""
    base, ours, theirs, _ = sides
    base_words, our_words, their_words = (side.words if side else None for side in (base, ours, theirs))
    if their_words in (base_words, our_words):
        return ours
    if our_words == base_words:
        return theirs
    if key[0] in _MINIMUM_VERSION_VERBS or all(pins_kubernetes(side) for side in (base, ours, theirs) if side):
        return _higher_version(key, sides)
    raise ModMergeError(messages.MERGE_BOTH_CHANGED(directive=" ".join(key)))


def _higher_version(key: Key, sides: _Sides) -> Directive | None:
    """Return the side with the higher version, for a minimum that both sides changed."""
    name = " ".join(key)
    _, ours, theirs, _ = sides
    base_version, our_version, their_version, old_version = map(_version, sides)
    if (ours and not our_version) or (theirs and not their_version):
        raise ModMergeError(messages.MERGE_VERSIONS_INCOMPARABLE(directive=name))
    # A lowered version is a pin, not a minimum.
    if base_version and their_version and their_version < base_version:
        raise ModMergeError(messages.MERGE_PATCH_LOWERS(directive=name))
    if old_version and our_version and our_version < old_version:
        raise ModMergeError(messages.MERGE_UPSTREAM_LOWERS(directive=name))
    if our_version and their_version:
        return ours if our_version >= their_version else theirs
    if key[0] != "require":
        raise ModMergeError(messages.MERGE_REMOVED_AND_CHANGED(directive=name))
    # One side removed a requirement that the other may need. Keep it: tidying takes it out if nothing does.
    return ours or theirs


def _add_directives(editor: GoModEditor, added: list[Directive], their_file: GoMod, base_comments: set[str]) -> None:
    """Add the patch's new directives. A block that is all new is copied whole, with the new comments above it."""
    remaining = list(added)
    for opening_line, closing_line in their_file.blocks.items():
        members = [directive for directive in their_file.directives if directive.block == opening_line]
        if members and all(member in remaining for member in members):
            first_line = opening_line
            while first_line > 0 and _is_new_comment(their_file.lines[first_line - 1], base_comments):
                first_line -= 1
            editor.append(their_file.lines[first_line : closing_line + 1])
            remaining = [directive for directive in remaining if directive not in members]
    for directive in sorted(remaining, key=lambda directive: directive.key):
        editor.add(directive)


def _is_new_comment(line: str, base_comments: set[str]) -> bool:
    text = line.strip()
    return text.startswith("//") and text not in base_comments
