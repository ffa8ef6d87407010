"""Changes that went into the wrong one of two alike files, after the other side renamed or deleted both.

Git pairs old and new files by their content, and takes the first of several that are equal. The other files of their
folders usually show which is which.
"""

from collections.abc import Iterator
from difflib import SequenceMatcher
from posixpath import basename, dirname

from ...core.git import Changes
from ...core.go.derived import is_derived
from .ledger import Ledger
from .lines import Delta, delta, is_significant, overlap


def in_alike_files(
    ledger: Ledger, base: str, changing: str, other: str, result: str
) -> Iterator[tuple[str, str, Delta]]:
    """Yield the file that one side changed, the file of the result that has the change though it seems to be another's
    successor, and those lines. The arguments are the trees of the merge and of the result.
    """
    repo, reader = ledger.repo, ledger.reader
    changes = repo.diffs.between(base, changing)
    edited = (path for path, (old, new) in changes.items() if old and new and not is_derived(path))
    orphans = [path for path in edited if not repo.objects.file(result, path)]
    moves = repo.diffs.between(base, other) if orphans else {}
    gone: dict[str, list[str]] = {}
    added: list[str] = []
    for path, (old, new) in moves.items():
        if not new:
            gone.setdefault(basename(path), []).append(path)
        elif not old and moves[path].new != repo.objects.file(result, path):
            added.append(path)
    for path in orphans:
        namesakes = gone.get(basename(path), [])
        for target in added if path in namesakes and len(namesakes) > 1 else ():
            made = delta(reader.at(other, target), reader.at(result, target)) if reader.at(result, target) else {}
            lines = _common(made, reader.delta(path, changes[path]))
            ranks = {one: _kinship(ledger, moves, one, target) for one in namesakes} if lines else {}
            for rival in (one for one in ranks if one != path and ranks[one] >= ranks[path]):
                if rival not in changes or _common(lines, reader.delta(rival, changes[rival])) != lines:
                    yield path, target, lines
                    break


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
