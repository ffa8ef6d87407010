"""Pure decisions about one hunk: where its lines are in another version of the file, if that is beyond doubt."""

from collections.abc import Iterable, Sequence

from ....core.git import Hunk, ranges_touch
from .text import words


def touching(hunks: Iterable[Hunk], span: range) -> list[Hunk]:
    """Return the hunks that change lines of `span` or next to it, which is when git sees a conflict."""
    return [hunk for hunk in hunks if ranges_touch(hunk.old, span)]


def overlapping(hunks: Iterable[Hunk], span: range) -> list[Hunk]:
    """Return the hunks that change lines of `span`, or add some within it. For an empty span, touching is enough."""
    if not span:
        return touching(hunks, span)
    return [hunk for hunk in hunks if _overlap(hunk.old, span)]


def follow(span: range, hunks: Sequence[Hunk]) -> range:
    """Return where some lines are after the hunks. A hunk that changes any of them becomes part of the result."""
    inside = overlapping(hunks, span)
    shift = sum(_growth(hunk) for hunk in hunks if hunk.old.stop <= span.start and hunk not in inside)
    start = min([span.start, *(hunk.old.start for hunk in inside)])
    stop = max([span.stop, *(hunk.old.stop for hunk in inside)])
    return range(start + shift, stop + shift + sum(map(_growth, inside)))


def counterpart(span: range, hunks: Sequence[Hunk]) -> range | None:
    """Return the lines that stand for those of `span` after the hunks, or None if more than one place could."""
    inside = overlapping(hunks, span)
    if not all(_is_in_place(hunk, hunks) and (hunk.added or not span) for hunk in inside):
        return None
    gone = sum(span.start - hunk.old.start for hunk in inside if not hunk.added)
    shift = sum(_growth(hunk) for hunk in hunks if hunk.old.stop <= span.start and hunk not in inside)
    return range(span.start + shift - gone, span.stop + shift - gone)


def stands(edit: Hunk, later: Sequence[Hunk], length: int) -> bool:
    """Return whether the `later` hunks, which start from the edit's result of `length` lines, leave the edit as it is.

    Its own lines and one of their two neighbours must be untouched. The other may be edited or deleted, as long as that
    brings back nothing that the edit took out.
    """
    near = touching(later, edit.new)
    if len(near) != 1 or _overlap(near[0].old, edit.new):
        return not near
    hunk = near[0]
    is_appended = hunk.old.start == length and not edit.removed
    came, went = b"\n".join(hunk.added), b"\n".join(hunk.removed)
    taken_out = (*words(edit.removed) - words(edit.added), *filter(None, map(bytes.strip, edit.removed)))
    is_back = any(came.count(text) > went.count(text) for text in taken_out)
    return (is_appended or _is_in_place(hunk, later)) and not is_back


def _is_in_place(hunk: Hunk, hunks: Sequence[Hunk]) -> bool:
    """Return whether one of the hunks only deletes lines or edits them one for one, and no word of them moves away."""
    if hunk.added and _growth(hunk):
        return False
    lost = words(hunk.removed) - words(hunk.added)
    return not any(lost & (words(other.added) - words(other.removed)) for other in hunks)


def _overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


def _growth(hunk: Hunk) -> int:
    return len(hunk.new) - len(hunk.old)
