"""Heuristics that tell a line that was reworked from one that was lost."""

import difflib
import re

from ..proof import EXISTS, is_property, words
from .changed_lines import added_lines, removed_lines

# The similarity ratio from which one line counts as a reworked form of another.
_MIN_SIMILARITY = 0.75
# A long hunk is judged by a sample of its lines, because each comparison is slow.
_MAX_COMPARISONS = 5_000
_MAX_MATCHED_LINES = 20
_KEY = re.compile(r"[^\s(]+: ")


def is_reworked(missing: list[bytes], unmatched: list[bytes], unmatched_anywhere: set[bytes]) -> bool:
    """Return whether the new series has an old hunk's `missing` lines in another form, or in another file.

    `unmatched` holds the new series' lines in the same file that match no old line, and `unmatched_anywhere` those in
    all files.
    """
    text = [line for line in missing if not is_property(line[1:])]
    if not text:
        # A file that is not text has been reworked if it has any other content than expected.
        kinds = {line.split()[0] for line in unmatched if is_property(line[1:]) and line[1:] != EXISTS}
        return any(line.split()[0] in kinds for line in added_lines(missing))
    added = added_lines(text)
    if not added:
        # Upstream may have changed the lines before the new series removed them.
        return are_similar(text, removed_lines(unmatched))
    found_elsewhere = [line for line in added if line in unmatched_anywhere]
    has_moved = len(added) > 1 and len(found_elsewhere) > len(added) / 2
    return has_moved or are_similar(added, added_lines(unmatched))


def are_similar(lines: list[bytes], candidates: list[bytes]) -> bool:
    """Return whether at least half of the signed `lines` have a similar one among `candidates`."""
    sample_size = max(1, _MAX_COMPARISONS // max(1, len(candidates)))
    sample = _texts(lines[:sample_size])
    texts = _texts(candidates)

    def has_similar(text: str) -> bool:
        # The entries of one table look alike, and only their keys tell them apart.
        key = _KEY.match(text)
        others = [other for other in texts if not (key and _KEY.match(other)) or other.startswith(key[0])]
        return bool(difflib.get_close_matches(text, others, n=1, cutoff=_MIN_SIMILARITY))

    return sum(map(has_similar, sample)) >= len(sample) / 2


def keeps_change(originals: list[bytes], changed: list[bytes], replacements: list[bytes]) -> bool:
    """Return whether `replacements` have the words that were put in to make the lines `changed` out of `originals`.

    If words were only taken out, they must lack those.
    """
    candidates = _texts(originals)
    matches = (difflib.get_close_matches(text, candidates, n=1) for text in _texts(changed[:_MAX_MATCHED_LINES]))
    old = words(match.encode() for found in matches for match in found)
    new, now = words(changed[:_MAX_MATCHED_LINES]), words(replacements)
    return new - old <= now if new - old else not (old - new) & now


def _texts(lines: list[bytes]) -> list[str]:
    """Decode signed lines, without their signs and with uniform spacing."""
    return [" ".join(line[1:].decode(errors="replace").split()) for line in lines]
