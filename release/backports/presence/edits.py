"""Pure decisions about one hunk: where its lines are in another version of the file, and whether that undoes it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence, Set
from difflib import SequenceMatcher
from typing import NamedTuple

from ....core.git import Hunk, ranges_touch

# A dotted number is one word, so that 1.2.3 and 1.3.0 have nothing in common. A `v` before it is not a part of it.
# A prerelease's suffix is.
_WORD = re.compile(rb"(?:v(?=\d+\.))?([\w\x80-\xff]+(?:(?:\.\d\w*)+(?:-(?:alpha|beta|pre|rc)[\d.]*\b)?)?)")
_SIGN = re.compile(rb"[^\w\s\x80-\xff]")
# A word, or a sign of an operator. Brackets, commas and quotes come and go with the layout.
TERM = re.compile(_WORD.pattern + rb"|[-+*/%<>=!&|^~]")
_VERSION = re.compile(rb"(\d{1,9}(?:\.\d{1,9})+)(-.*)?")
# One line alone may be written elsewhere by chance.
_MIN_MOVED_LINES = 2
# It stands before the first term of some lines, and after the last.
_EDGE = b""

Words = Counter[bytes]


class WordChange(NamedTuple):
    """The words that a change of lines takes out and puts in, wherever they stand in those lines."""

    lost: Words
    gained: Words

    @classmethod
    def of(cls, hunks: Sequence[Hunk], *, signs: bool = False) -> "WordChange":
        """Compare the removed with the added lines. With `signs`, compare operators and punctuation instead."""
        pattern = _SIGN if signs else _WORD
        old = Counter(word for hunk in hunks for line in hunk.removed for word in pattern.findall(line))
        new = Counter(word for hunk in hunks for line in hunk.added for word in pattern.findall(line))
        return cls(old - new, new - old)


def touching(hunks: Iterable[Hunk], span: range) -> list[Hunk]:
    """Return the hunks that change lines of `span` or next to it, which is when git sees a conflict."""
    return [hunk for hunk in hunks if ranges_touch(hunk.old, span)]


def overlapping(hunks: Iterable[Hunk], span: range) -> list[Hunk]:
    """Return the hunks that change lines of `span`, or add some within it. For an empty span, touching is enough."""
    if not span:
        return touching(hunks, span)
    return [hunk for hunk in hunks if _overlap(hunk.old, span)]


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


def follow(span: range, hunks: Sequence[Hunk]) -> range:
    """Return where some lines are after the hunks. A hunk that changes any of them becomes part of the result."""
    inside = overlapping(hunks, span)
    shift = sum(len(hunk.new) - len(hunk.old) for hunk in hunks if hunk.old.stop <= span.start and hunk not in inside)
    start = min([span.start, *(hunk.old.start for hunk in inside)])
    stop = max([span.stop, *(hunk.old.stop for hunk in inside)])
    return range(start + shift, stop + shift + sum(len(hunk.new) - len(hunk.old) for hunk in inside))


def writing(hunks: Iterable[Hunk], span: range) -> list[Hunk]:
    """Return the hunks that wrote lines of `span`, which counts in their result, or deleted some next to it."""
    near = (hunk for hunk in hunks if ranges_touch(hunk.new, span))
    return [hunk for hunk in near if not (span and hunk.new) or _overlap(hunk.new, span)]


def significant(lines: Iterable[bytes]) -> Counter[bytes]:
    """Count the lines that have a word, and not only brackets or white space."""
    return Counter(line for line in lines if _WORD.search(line))


def is_in_place(edit: Hunk, later: Sequence[Hunk]) -> bool:
    """Return whether the `later` hunks leave the edit's lines and one side of them, and show none of its old lines."""
    shows_itself = bool(significant(edit.added)) and len(edit.added) >= len(edit.removed)
    is_anchored = len(touching(later, edit.new)) < 2 and not overlapping(later, edit.new)
    return shows_itself and is_anchored and not undoes(edit, later)


def makes_the_same(edit: Hunk, hunks: Sequence[Hunk]) -> bool:
    """Return whether the hunks change the same lines as `edit`, or exactly its words, or delete much the same."""
    if not edit.added and not any(hunk.added for hunk in hunks) and resembles(edit, hunks):
        return True
    removed = Counter(line for hunk in hunks for line in hunk.removed)
    added = Counter(line for hunk in hunks for line in hunk.added)
    if Counter(edit.removed) <= removed and Counter(edit.added) <= added:
        return not _has_old_line(edit, added - Counter(edit.added), removed - Counter(edit.removed))
    wanted = [WordChange.of([edit], signs=signs) for signs in (False, True)]
    if not any(map(any, wanted)) or wanted != [WordChange.of(hunks, signs=signs) for signs in (False, True)]:
        return False
    return not any(_is_spot_unchanged(spot, hunks) for spot in _spots(edit))


def _spots(edit: Hunk) -> list[tuple[bytes, ...]]:
    """Return the terms that `edit` replaces at each spot of its lines, with an unchanged term on either side."""
    old, new = ([found[0] for line in lines for found in TERM.finditer(line)] for lines in (edit.removed, edit.added))
    old, new = ([_EDGE, *terms, _EDGE] for terms in (old, new))
    codes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    spots = [tuple(old[start - 1 : stop + 1]) for tag, start, stop, _, _ in codes if tag != "equal"]
    return [spot for spot in spots if not _has_run(new, spot)]


def _is_spot_unchanged(spot: tuple[bytes, ...], hunks: Sequence[Hunk]) -> bool:
    """Return whether the hunks' new lines still have a spot as it was, so that they made their change at another."""
    terms = [found[0] for hunk in hunks for line in hunk.added for found in TERM.finditer(line)]
    return _has_run([_EDGE, *terms, _EDGE], spot)


def _has_run(terms: Sequence[bytes], run: tuple[bytes, ...]) -> bool:
    return any(tuple(terms[at : at + len(run)]) == run for at in range(len(terms)))


def resembles(edit: Hunk, hunks: Sequence[Hunk]) -> bool:
    """Return whether the hunks put in most of the words that `edit` does or, if it has none, take out most of its."""
    wanted, made = _word_changes(edit, hunks)
    return _has_most(made.gained, wanted.gained) if wanted.gained else _has_most(made.lost, wanted.lost)


def keeps_terms(edit: Hunk, lines: Sequence[bytes]) -> bool:
    """Return whether some lines have every word and operator that `edit` puts in, or a later version for an upgrade."""
    old, new, now = map(_terms, (edit.removed, edit.added, lines))
    lost = Counter({term: new[term] for term in new - old}) - now
    before, wanted, found = (sorted(_versions(terms)) for terms in (old - new, lost, now - new))
    if not lines or len(wanted) < len(lost) or len(found) < len(wanted):
        return False
    is_pin = any(version > to for version, to in zip(before, sorted(_versions(new - old)), strict=False))
    return all(not is_pin and version > to for version, to in zip(found, wanted, strict=False))


def goes_beyond(edit: Hunk, lines: Sequence[bytes]) -> bool:
    """Return whether some lines have a word or an operator that `edit` knows nothing of, and so are no mere part."""
    return bool(_terms(lines).keys() - _terms((*edit.removed, *edit.added)).keys())


def rewrites(edit: Hunk) -> bool:
    """Return whether each line that `edit` removes gives way to another, and these can be told by a new term."""
    return len(edit.added) >= len(edit.removed) and bool(_terms(edit.added) - _terms(edit.removed))


def is_moved(lines: Sequence[bytes], hunks: Sequence[Hunk]) -> bool:
    """Return whether one of the hunks adds all these lines, at any indentation."""
    wanted = significant(map(bytes.strip, lines))
    return wanted.total() >= _MIN_MOVED_LINES and any(wanted <= Counter(map(bytes.strip, hunk.added)) for hunk in hunks)


def undoes(edit: Hunk, later: Sequence[Hunk], retired: Set[bytes] = frozenset()) -> bool:
    """Return whether the `later` hunks, which start from the result of `edit`, take back any of it.

    Whatever else they do to its lines is a reworking. `retired` are lines that the file had only before the edit.
    """
    inside = [hunk for hunk in overlapping(later, edit.new) if hunk.added or not is_moved(hunk.removed, later)]
    if restores(edit, later):
        return True
    if not inside or _removes_the_surroundings(edit, inside):
        return False
    if any(line in retired for hunk in inside for line in significant(hunk.added)):
        return True
    return _reverses_words(edit, inside) or _drops_lines(edit, inside) or _lowers_version(edit, inside)


def restores(edit: Hunk, later: Sequence[Hunk]) -> bool:
    """Return whether the `later` hunks put a line that `edit` removes, or a variant of it, at or next to its place."""
    near = touching(later, edit.new)
    went = Counter(line for hunk in near for line in hunk.removed)
    came = Counter(line for hunk in near for line in hunk.added)
    return _has_old_line(edit, came - went, went - came)


def _has_old_line(edit: Hunk, came: Collection[bytes], went: Collection[bytes]) -> bool:
    """Return whether a line that came is one that the edit removes, or is more like such a line than like any other."""
    if any(line in came for line in significant(edit.removed) or edit.removed):
        return True
    removed, others = ([_words(line) for line in lines] for lines in (edit.removed, (*edit.added, *went)))
    for words in map(_words, came):
        likeness = max(((words & old).total() for old in removed if _has_most(words, old)), default=0)
        if likeness and all((words & other).total() < likeness for other in others):
            return True
    return False


def _removes_the_surroundings(edit: Hunk, hunks: Sequence[Hunk]) -> bool:
    """Return whether the code around the edit went with it, so that nothing is left for it to apply to."""
    return any(not hunk.added and hunk.old.start < edit.new.start and edit.new.stop < hunk.old.stop for hunk in hunks)


def _reverses_words(edit: Hunk, hunks: Sequence[Hunk]) -> bool:
    """Return whether most of the edit's words went again, and most of those that it took out came back."""
    made, later = _word_changes(edit, hunks)
    pairs = [(have, part) for have, part in ((later.lost, made.gained), (later.gained, made.lost)) if part]
    return bool(pairs) and all(_has_most(have, part) for have, part in pairs)


def _drops_lines(edit: Hunk, hunks: Sequence[Hunk]) -> bool:
    """Return whether a line of the edit went, and no line with most of its words came instead."""
    for hunk in (hunk for hunk in hunks if len(hunk.added) < len(hunk.removed)):
        own = [line for number, line in zip(hunk.old, hunk.removed, strict=True) if number in edit.new]
        new_words = _words(b" ".join(hunk.added))
        if not all(_has_most(new_words, _words(line)) for line in significant(own)):
            return True
    return False


def _lowers_version(edit: Hunk, hunks: Sequence[Hunk]) -> bool:
    """Return whether a version that the edit wrote was replaced by one on the side from which the edit came."""
    made, later = WordChange.of([edit]), WordChange.of(hunks)
    old, new, newest = map(_versions, (made.lost, made.gained & later.lost, later.gained))
    if not (new and newest):
        return False
    is_pin = bool(old) and max(new) < min(old)
    return min(newest) > max(new) if is_pin else min(newest) < min(new)


def _versions(words: Words) -> list[tuple[int, ...]]:
    """Return the versions among some words. A last number puts a prerelease before its release."""
    matches = filter(None, map(_VERSION.fullmatch, words))
    return [(*map(int, match[1].split(b".")), -1 if match[2] else 0) for match in matches]


def _word_changes(edit: Hunk, hunks: Sequence[Hunk]) -> tuple[WordChange, WordChange]:
    """Return the changes of both in words or, if the edit changes no word, in signs."""
    signs = not any(WordChange.of([edit]))
    return WordChange.of([edit], signs=signs), WordChange.of(hunks, signs=signs)


def _words(text: bytes) -> Words:
    return Counter(_WORD.findall(text))


def _terms(lines: Iterable[bytes]) -> Words:
    return Counter(found[1] or found[0] for line in lines for found in TERM.finditer(line))


def _has_most(have: Words, wanted: Words) -> bool:
    return (have & wanted).total() * 2 > wanted.total()
