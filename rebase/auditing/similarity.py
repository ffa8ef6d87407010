"""Heuristics that tell a line that was reworked from one that was lost."""

import difflib

from .changed_lines import WHOLE_FILE, added_lines, removed_lines

# Marks a requirement in go.mod that tidying may add or remove on its own.
INDIRECT = b"// indirect"

# The similarity ratio from which one line counts as a reworked form of another.
_MIN_SIMILARITY = 0.75
# A long hunk is judged by a sample of its lines, because each comparison is slow.
_MAX_COMPARISONS = 5_000


def is_reworked(missing: list[bytes], unmatched: list[bytes], unmatched_anywhere: set[bytes]) -> bool:
    """Return whether the new series has an old hunk's `missing` lines in another form, or in another file.

    `unmatched` holds the new series' lines in the same file that match no old line, and `unmatched_anywhere` those in
    all files.
    """
    added = added_lines(missing)
    if not added:
        # Upstream may have changed the lines before the new series removed them.
        return are_similar(missing, removed_lines(unmatched))
    if added[0].startswith(WHOLE_FILE):
        return any(line.startswith(WHOLE_FILE) for line in unmatched)
    found_elsewhere = [line for line in added if line in unmatched_anywhere]
    has_moved = len(added) > 1 and len(found_elsewhere) > len(added) / 2
    return has_moved or are_similar(added, added_lines(unmatched))


def are_similar(lines: list[bytes], candidates: list[bytes]) -> bool:
    """Return whether at least half of the signed `lines` have a similar one among `candidates`."""
    sample_size = max(1, _MAX_COMPARISONS // max(1, len(candidates)))
    sample = _texts(lines[:sample_size])
    texts = _texts(candidates)
    similar = [text for text in sample if difflib.get_close_matches(text, texts, n=1, cutoff=_MIN_SIMILARITY)]
    return len(similar) >= len(sample) / 2


def lost_from_go_mod(missing: list[bytes], go_mod: list[bytes]) -> list[bytes]:
    """Return the `missing` additions whose module the new `go_mod`, given as lines, does not name in the same way.

    Versions move at every rebase, and indirect requirements are tidied away, so neither counts as a loss.
    """
    present = set(map(_directive_key, go_mod))
    return [line for line in added_lines(missing) if INDIRECT not in line and _directive_key(line[1:]) not in present]


def _directive_key(line: bytes) -> tuple[bytes, bool]:
    """Return the module that a line of go.mod is about, and whether the line replaces it."""
    without_comment = line.partition(b"//")[0]
    words = [word for word in without_comment.split() if word not in (b"require", b"replace")]
    module = words[0] if words else b""
    return module, b"=>" in words


def _texts(lines: list[bytes]) -> list[str]:
    """Decode signed lines, without their signs."""
    return [line[1:].decode(errors="replace") for line in lines]
