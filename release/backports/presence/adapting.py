"""Making a hunk's edit to another wording of its lines, by git's merge of words, or telling that a person did."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ....core.comments import is_comment, is_marker
from ....core.git import Hunk, Repository
from .text import TERM, WORD, Text, words

_TOKEN = re.compile(WORD.pattern + rb"|[ \t]+|.", re.DOTALL)
_STRING = re.compile(rb""""(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`""")
# What is called, with its receiver or its package.
_CALLEE = re.compile(rb"[A-Za-z_][\w.]*(?=\()")
# A copy that adds one of these, an operator or a number does something else.
_KEYWORDS = frozenset(b"and break continue defer else false for go if nil not or return true".split())
# Commas and dots come with more names, and quotes with the layout.
_SIGN = re.compile(rb"[^\w\s,.'\"`\x80-\xff]")
# Brackets count where they group an expression, and not where they belong to a call.
_TERM_OR_GROUP = re.compile(TERM.pattern + rb"|(?<![\w)\]])\(")
_NAME = re.compile(rb"(?!v?\d)" + WORD.pattern)


def adapted(
    repo: Repository, old: list[bytes], new: list[bytes], hunk: Hunk, other: list[bytes], place: range
) -> list[bytes] | None:
    """Return what the lines at `place` in `other` become by a hunk from `old` to `new`, or None if that is in doubt.

    Each list is a whole file, with its line feeds.
    """
    before, after = old[hunk.old.start : hunk.old.stop], new[hunk.new.start : hunk.new.stop]
    own = other[place.start : place.stop]
    if own == before:
        return after
    # A word that these lines lack, and that the file has more of elsewhere, may mark the lines that the hunk is for.
    if (words(before) - words(own)) & (words(other) - words(own) - (words(old) - words(before))):
        return None
    merged = repo.merges.merge_cleanly(*map(_one_token_a_line, (before, own, after)))
    return None if merged is None else re.findall(rb"[^\n]*\n|[^\n]+", bytes.fromhex(merged.decode()))


def _one_token_a_line(lines: list[bytes]) -> bytes:
    return "".join(f"{token.hex()}\n" for token in _TOKEN.findall(b"".join(lines))).encode()


def is_reworded(hunk: Hunk, copy: Sequence[Hunk]) -> bool:
    """Return whether some hunks make the same edit as another, in the branch's own wording or to an older API.

    They must bring in all of its terms in their order, except that they may call other functions, and may add only
    names. So neither a part of the edit nor another value, condition or statement counts.
    """
    theirs = [line for one in copy for line in one.added]
    old, new, their_new = _terms(hunk.removed), _terms(hunk.added), _terms(theirs)
    their_old = _terms([line for one in copy for line in one.removed])
    gained, their_gained = Counter(new) - Counter(old), Counter(their_new) - Counter(their_old)
    lacking, extra = gained - their_gained, their_gained - gained
    # What the branch never had in these lines, the copy could not take out.
    lost, their_lost = (Counter(old) - Counter(new)) & Counter(their_old), Counter(their_old) - Counter(their_new)
    remaining = iter(their_new)
    return (
        # Unless the branch's lines or the calls differ, the two differ in some other way, which nothing here excuses.
        bool(lacking or (old and their_old and old != their_old))
        and 2 * lacking.total() <= gained.total() > 0
        and lacking.keys() <= _called(hunk.added)
        and len(lacking) <= len(extra.keys() & _called(theirs))
        and all(_NAME.fullmatch(term) and term.lower() not in _KEYWORDS for term in extra)
        and lost <= their_lost
        and all(term in remaining for term in new if term in their_new)
        and _has_same_shape(hunk, [line for one in copy for line in one.removed], theirs)
    )


def calls_another_function(
    hunk: Hunk, copy: Sequence[Hunk], change: Sequence[Hunk], files: tuple[bytes, bytes]
) -> bool:
    """Return whether a copy of a hunk calls a function that is no stand-in for the hunk's, such as `Unlock` for `Lock`.

    That shows if the `change` to the file uses both, or if both `files`, the original's and the copy's, do.
    """
    wanted, made = _callees(hunk.added), _callees([line for one in copy for line in one.added])
    lacking, substitutes = wanted - made, made - wanted - _callees([line for one in copy for line in one.removed])
    if not (lacking and substitutes):
        return False
    introduced = {name for one in change for name in _callees(one.added) - _callees(one.removed)}
    in_original, in_copy = (_callees([file]) for file in files)
    return bool(substitutes & introduced or (substitutes & in_original and lacking & in_copy))


def _has_same_shape(hunk: Hunk, removed: Sequence[bytes], added: Sequence[bytes]) -> bool:
    """Return whether a copy has a hunk's brackets, operators and nesting, as far as their old lines had the same."""
    old, new, their_old, their_new = map(_without_comments, (hunk.removed, hunk.added, removed, added))

    def signs(lines: Sequence[bytes]) -> list[bytes]:
        return _SIGN.findall(b" ".join(lines))

    def steps(lines: Sequence[bytes]) -> list[int]:
        depths = (len(line) - len(line.lstrip()) for line in lines)
        return [(after > before) - (after < before) for before, after in pairwise(depths)]

    first, second = [*old[:1], *new], [*their_old[:1], *their_new]
    is_nested_alike = len(first) != len(second) or steps(first) == steps(second)
    return is_nested_alike and (signs(old) != signs(their_old) or signs(new) == signs(their_new))


def _code(lines: Sequence[bytes]) -> bytes:
    return b" ".join(Text.of(b"\n".join(lines)).code)


def _terms(lines: Sequence[bytes]) -> list[bytes]:
    """Return the terms of some lines. Those after `//` on a line of code count, since it may be a division."""
    return _TERM_OR_GROUP.findall(b" ".join(_without_comments(lines)))


def _without_comments(lines: Sequence[bytes]) -> list[bytes]:
    return [line for line in lines if line.strip() and (is_marker(line) or not is_comment(line))]


def _called(lines: Sequence[bytes]) -> set[bytes]:
    """Return the names in what some lines call."""
    return {name for callee in _callees(lines) for name in callee.split(b".")}


def _callees(lines: Sequence[bytes]) -> set[bytes]:
    return set(_CALLEE.findall(_STRING.sub(b"", _code(lines))))
