"""Changes that went into the wrong one of two alike files, after the other side renamed its own.

Git pairs old and new files by their content, and takes the first of several that are equal. The other files of their
folders usually show which is which.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import product
from posixpath import basename, dirname

from ...core.git import Changes
from .ledger import Ledger
from .lines import Delta, delta, is_significant, overlap


def in_alike_files(
    ledger: Ledger, changes: Changes, base: str, other: str, result: str
) -> Iterator[tuple[str, str, Delta]]:
    """Yield a changed file, the file of the result that has its change and is not its successor, and those lines.

    `changes` are one side's edits of the files that the other side lacks. The rest are trees.
    """
    repo, reader = ledger.repo, ledger.reader
    moves = repo.diffs.between(base, other) if changes else {}
    gone: dict[str, list[str]] = {}
    added: dict[str, list[str]] = {}
    for path, (old, new) in moves.items():
        if not (old and new):
            (gone if old else added).setdefault(basename(path), []).append(path)
    # Only a file that the result has otherwise than the other side can have been given a change.
    targets = [
        path
        for paths in added.values()
        for path in paths
        if repo.objects.file(result, path) not in (None, moves[path].new)
    ]
    for path, target in product(changes, targets):
        sources = [one for one in gone.get(basename(path), ()) if one != path]
        successors = [one for one in added.get(basename(path), ()) if one != target]
        if not (sources or successors):
            continue
        lines = _common(delta(reader.at(other, target), reader.at(result, target)), reader.delta(path, changes[path]))
        if not lines:
            continue
        rank = _kinship(ledger, moves, path, target)
        unlike = (
            one for one in sources if one not in changes or _common(lines, reader.delta(one, changes[one])) != lines
        )
        lacking = (one for one in successors if one not in targets)
        if any(_kinship(ledger, moves, one, target) >= rank for one in unlike) or any(
            _kinship(ledger, moves, path, one)[:2] > rank[:2] for one in lacking
        ):
            yield path, target, lines


def _common(first: Delta, second: Delta) -> Delta:
    both = {line: overlap(count, second.get(line, 0)) for line, count in first.items() if is_significant(line)}
    return {line: count for line, count in both.items() if count}


def _kinship(ledger: Ledger, moves: Changes, old: str, new: str) -> tuple[bool, int, float, float]:
    """Return a score of how likely one file is to have become another.

    It must have most of its lines. Then the files that went from its folder to the other's decide, then the share
    of its lines, and last the paths.
    """
    share = _shared(ledger, moves, old, new)
    siblings = (path for path, (_, now) in moves.items() if not now and dirname(path) == dirname(old) and path != old)
    successors = ((path, f"{dirname(new)}/{basename(path)}".lstrip("/")) for path in siblings)
    together = sum(_shared(ledger, moves, path, successor) for path, successor in successors)
    return share > 0.5, round(100 * together), share, SequenceMatcher(None, old, new).ratio()


def _shared(ledger: Ledger, moves: Changes, old: str, new: str) -> float:
    """Return the share of lines that a file which is gone has in common with one that is new."""
    if new not in moves or moves[new].old:
        return 0
    before, after = {*ledger.reader.of(old, moves[old].old)}, {*ledger.reader.of(new, moves[new].new)}
    return len(before & after) / max(len(before), len(after))
