"""Finding the lines of a reworked hunk that nothing in the new series takes the place of.

A hunk counts as reworked by half of its lines. Here each line of code needs a successor of its own.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal

from ..proof import is_code, is_module_file, words
from .changed_lines import added_lines
from .model import MissingLines
from .similarity import are_similar
from .unexplained import Unexplained

# A line is `unclear` if something may stand for it, and nothing looks like it.
_Verdict = Literal["reworked", "unclear", "gone"]

# Go refuses an import that is missing or unused, so the lines that use it tell what is lost.
_GO_IMPORT = re.compile(rb'\+(?:import )?(?:(?!return )[\w.]+ )?"[\w./~-]+"')
# A variable goes away when its value is written in place.
_DECLARED = re.compile(rb"^\+[\w\s,]+:=")
# A word that more lines than this have does not show which of them belong together.
_MAX_LINES_PER_WORD = 200


def split_by_successors(
    missing: Iterable[MissingLines], unexplained: Unexplained, new_path: Callable[[str], str]
) -> Iterator[MissingLines]:
    """Yield the hunks, with a changed one's lines set apart if they are gone, or if their successor is unclear."""
    by_path: dict[str, list[MissingLines]] = defaultdict(list)
    for hunk in missing:
        by_path[hunk.path].append(hunk)
    for path, hunks in by_path.items():
        if not any(map(_is_judged, hunks)):
            yield from hunks
            continue
        old = [line for hunk in hunks for line in _code(path, hunk.lines)]
        verdicts = _verdicts(old, _candidates(old, unexplained, new_path(path)))
        for hunk in hunks:
            yield from _split(hunk, verdicts) if _is_judged(hunk) else [hunk]


def _is_judged(hunk: MissingLines) -> bool:
    """Return whether a hunk's lines each need a successor. Upstream's version of a backport may lack some."""
    is_upstreams = hunk.patch is not None and hunk.patch.reason == "upstream"
    return hunk.fate == "changed" and not is_upstreams and not is_module_file(hunk.path)


def _split(hunk: MissingLines, verdicts: dict[bytes, _Verdict]) -> Iterator[MissingLines]:
    groups: dict[_Verdict, list[bytes]] = defaultdict(list)
    for line in hunk.lines:
        groups[verdicts.get(line, "reworked")].append(line)
    for verdict, lines in groups.items():
        yield hunk._replace(fate="lost" if verdict == "gone" else "changed", lines=lines)


def _code(path: str, lines: Iterable[bytes]) -> list[bytes]:
    """Return the added lines of code."""
    code = (line for line in added_lines(lines) if is_code(line[1:]) and words([line]))
    return [line for line in code if not (path.endswith(".go") and _GO_IMPORT.fullmatch(line))]


def _candidates(old: Sequence[bytes], unexplained: Unexplained, path: str) -> list[bytes]:
    """Return the new lines of a file, and of each file to which some of its `old` lines have moved."""
    own = set(old)
    return [
        line
        for name, lines in unexplained.by_path.items()
        if name == path or not own.isdisjoint(lines)
        for line in _code(name, lines.elements())
    ]


def _verdicts(old: Sequence[bytes], new: Sequence[bytes]) -> dict[bytes, _Verdict]:
    """Judge the old lines that are not plainly reworked."""
    all_words = words(new)
    successors = _successors(old, new)
    verdicts: dict[bytes, _Verdict] = {}
    for at, line in enumerate(old):
        if at in successors:
            if not (line == successors[at] or are_similar([line], [successors[at]])):
                verdicts[line] = "unclear"
        else:
            # If all its words are there, it may have been joined with other lines.
            needed = words([_DECLARED.sub(b"", line)])
            verdicts[line] = "unclear" if needed <= all_words else "gone"
    return verdicts


def _successors(old: Sequence[bytes], new: Sequence[bytes]) -> dict[int, bytes]:
    """Pair old lines, by their position, with new ones. Those that share most of their words go first."""
    new_words = [words([line]) for line in new]
    with_word: dict[bytes, list[int]] = defaultdict(list)
    for at, present in enumerate(new_words):
        for word in present:
            with_word[word].append(at)
    pairs: list[tuple[float, int, int]] = []
    for at, line in enumerate(old):
        own = words([line])
        lists = sorted(filter(None, map(with_word.get, own)), key=len)
        others = {
            other
            for rank, found in enumerate(lists)
            if not rank or len(found) <= _MAX_LINES_PER_WORD
            for other in found
        }
        pairs += ((-len(own & new_words[other]) / len(own | new_words[other]), at, other) for other in others)
    successors: dict[int, bytes] = {}
    taken: set[int] = set()
    for _, at, other in sorted(pairs):
        if at not in successors and other not in taken:
            successors[at] = new[other]
            taken.add(other)
    return successors
