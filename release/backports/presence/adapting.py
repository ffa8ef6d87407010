"""Making a hunk's edit to another wording of its lines, by git's merge of single words and signs."""

import re

from ....core.git import Hunk, Repository
from .text import WORD, words

_TOKEN = re.compile(WORD.pattern + rb"|[ \t]+|.", re.DOTALL)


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
