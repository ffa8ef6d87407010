"""Merging go.mod and go.work by directive. The result is upstream's text with the patch's changes made to it."""

from collections import defaultdict
from collections.abc import Iterator

from . import mod as gomod
from .mod import Directive, GoMod, Key

# These state a minimum, so the higher of two meets both.
_MINIMUMS = ("require", "go", "toolchain")


class UndecidedError(Exception):
    """A person must merge this file. The text says why."""


def merge_module_file(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    try:
        files = [gomod.parse(side.replace(b"\r\n", b"\n")) for side in (base, ours, theirs)]
    except gomod.GoModError as error:
        raise UndecidedError(str(error)) from error
    old, upstream, patch = map(_by_key, files)
    text = _Text(files[1])
    added: list[Directive] = []
    for key in dict.fromkeys((*patch, *old)):
        mine = upstream.get(key)
        merged = _merge(key, old.get(key), mine, patch.get(key))
        if mine and _value(merged) != _value(mine):
            text.change(mine, merged)
        elif merged and not mine:
            added.append(merged)
    text.add(added, files[2], set(_comments(files[0])))
    result = text.render()
    known = {*_comments(files[0]), *_comments(gomod.parse(result))}
    if lost := [comment for comment in _comments(files[2]) if comment not in known]:
        raise UndecidedError(f"the patch's comment `{lost[0]}` belongs to no directive")
    return result.replace(b"\n", b"\r\n") if b"\r\n" in ours else result


def _by_key(file: GoMod) -> dict[Key, Directive]:
    found: dict[Key, Directive] = {}
    for directive in file.directives:
        if found.setdefault(directive.key, directive).words != directive.words:
            raise UndecidedError(f"`{' '.join(directive.key)}` is there twice")
    return found


def _comments(file: GoMod) -> Iterator[str]:
    """Less those on a directive's line, which go with it."""
    taken = {directive.line for directive in file.directives}
    lines = (line for number, line in enumerate(file.lines) if number not in taken)
    return (line[line.index("//") :].strip() for line in lines if "//" in line)


def _value(directive: Directive | None) -> object:
    return directive and (directive.words, directive.comment, directive.above)


def _merge(key: Key, base: Directive | None, ours: Directive | None, theirs: Directive | None) -> Directive | None:
    if _value(theirs) in (_value(base), _value(ours)):
        return ours
    if _value(ours) == _value(base):
        return theirs
    old, upstream, patch = (side and side.words for side in (base, ours, theirs))
    if patch in (old, upstream):
        winner = ours
    elif upstream == old:
        winner = theirs
    elif key[0] in _MINIMUMS:
        winner = _higher(key, base, ours, theirs)
    else:
        raise UndecidedError(f"both sides changed `{' '.join(key)}`")
    if not (winner and ours and theirs):
        return winner
    remarked = ours if theirs.comment in ("// indirect", base.comment if base else "") else theirs
    above = [line for line in theirs.above if line not in (*ours.above, *(base.above if base else ()))]
    return winner._replace(comment=remarked.comment, above=(*ours.above, *above))


def _higher(key: Key, base: Directive | None, ours: Directive | None, theirs: Directive | None) -> Directive | None:
    old, upstream, patch = (side and gomod.order(side.words[-1]) for side in (base, ours, theirs))
    if (ours and not upstream) or (theirs and not patch):
        raise UndecidedError(f"the versions of `{' '.join(key)}` can't be compared")
    # A lowered version is a pin, not a minimum.
    if old and patch and patch < old:
        raise UndecidedError(f"the patch lowers `{' '.join(key)}`, which upstream changed too")
    if old and upstream and upstream < old:
        raise UndecidedError(f"upstream lowers `{' '.join(key)}`, which the patch changed too")
    if upstream and patch:
        return ours if upstream >= patch else theirs
    # One side dropped a requirement that the other may need. Tidying takes it out if nothing does.
    if key[0] != "require":
        raise UndecidedError(f"one side removed `{key[0]}`, and the other changed it")
    return ours or theirs


class _Text:
    def __init__(self, file: GoMod) -> None:
        self._file = file
        self._replaced: dict[int, list[str]] = {}
        self._before: dict[int, list[str]] = defaultdict(list)
        self._appended: list[str] = []

    def change(self, old: Directive, new: Directive | None) -> None:
        for number in range(old.line - len(old.above), old.line):
            self._replaced[number] = []
        self._replaced[old.line] = _lines(new, in_block=old.block is not None) if new else []

    def add(self, directives: list[Directive], source: GoMod, old_comments: set[str]) -> None:
        """A block that is all new stays a block. Anything else joins its like, in order."""
        left = list(directives)
        for start, end in source.blocks.items():
            members = [directive for directive in source.directives if directive.block == start]
            if members and all(member in left for member in members):
                while start and (line := source.lines[start - 1].strip()).startswith("//") and line not in old_comments:
                    start -= 1
                self._appended += ["", *source.lines[start : end + 1]]
                left = [directive for directive in left if directive not in members]
        for directive in sorted(left, key=lambda directive: directive.key):
            self._insert(directive)

    def _insert(self, new: Directive) -> None:
        peers = [peer for peer in self._file.of(new.verb) if peer.block is not None]
        block = next((peer.block for peer in peers if peer.is_indirect == new.is_indirect), None)
        if block is None:
            self._appended += ["", *_lines(new, in_block=False)]
            return
        later = (peer.line - len(peer.above) for peer in peers if peer.block == block and peer.key > new.key)
        self._before[next(later, self._file.blocks[block])] += _lines(new, in_block=True)

    def render(self) -> bytes:
        rows = enumerate(self._file.lines)
        lines = [new for n, line in rows for new in (*self._before[n], *self._replaced.get(n, [line]))]
        return "\n".join(["\n".join(lines).rstrip("\n"), *self._appended, ""]).encode(errors="surrogateescape")


def _lines(directive: Directive, *, in_block: bool) -> list[str]:
    own = " ".join(filter(None, ("" if in_block else directive.verb, directive.spelling, directive.comment)))
    return ["\t" * in_block + line for line in (*directive.above, own)]
