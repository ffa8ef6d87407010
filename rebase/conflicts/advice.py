"""What a person should know before resolving a conflict: that the patch may be obsolete, or that its code has moved."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from operator import lt

from ...core.git import Change, Merge, Repository
from ...core.go import mod as gomod
from ...core.go.derived import is_derived
from ...core.notes import Note
from ..model import Patch
from . import messages
from .blame import Culprit
from .disputes import Dispute, telling_lines

# The share of a patch's new words that upstream must have added too.
_OBSOLETE_SHARE = 0.7
_NOVEL_SHARE = 0.6
# Without one of these, a change that has all the other words may do the opposite.
_DECISIVE = {b"true", b"false", b"==", b"!=", b"<", b"<=", b">", b">="}
# A name, a number, a whole version, or a comparison.
_WORD = re.compile(rb"v\d+\.[\w.+-]+|\w+|(?<= )(?:[=!]=|[<>]=?)(?= )")
# Lines this long together are unlikely to be written again by chance.
_RARE_LENGTH = 20


def advice_on(
    repo: Repository, tip: str, merge: Merge, disputes: Mapping[str, Dispute], culprits: Sequence[Culprit]
) -> Iterator[Note]:
    """Yield the advice on a patch that conflicts when it is merged into the commit `tip`."""
    leading = {culprit.path: culprit.commit for culprit in reversed(culprits)}
    moves = [
        note
        for path, dispute in disputes.items()
        for note in _moves(repo, tip, path, dispute, [own.commit for own in culprits if own.path == path])
    ]
    yield from moves
    if leading and not moves and _is_made_upstream(repo, tip, merge, disputes):
        yield messages.OBSOLETE(commits=list(dict.fromkeys(leading.values())))


def dropped_groundwork(repo: Repository, done: Sequence[Patch], disputes: Mapping[str, Dispute]) -> Iterator[Note]:
    """Yield a note on each earlier patch that wrote disputed lines, and was dropped although upstream lacks it."""
    for patch in (patch for patch in done if patch.reason in ("tagged", "regenerated", "requested")):
        changes = repo.diffs.of(patch.commit)
        paths = [path for path in disputes if path in changes and disputes[path].removed & _lines(repo, changes[path])]
        if paths:
            yield messages.NEEDS_DROPPED(commit=patch.commit, subject=patch.subject.strip(), paths=paths)


def _is_made_upstream(repo: Repository, tip: str, merge: Merge, disputes: Mapping[str, Dispute]) -> bool:
    """Return whether upstream has added, at the conflicts, most of the words that the patch still has to add."""
    wanted: Counter[bytes] = Counter()
    found: Counter[bytes] = Counter()
    # The words that are new to their file tell what the patch is about. The others may be those of any entry.
    novel: set[bytes] = set()
    for path, change in repo.diffs.between(tip, merge.tree).items():
        if not (is_derived(path) or path in merge.conflicts):
            wanted += _new_words(repo, change)
    for path, (base, ours, theirs) in merge.conflicts.items():
        own = _new_words(repo, Change(base, theirs))
        wanted += own
        # Elsewhere in a large change of upstream's, any word may turn up.
        near: set[bytes] = set(_WORD.findall(b" ".join(disputes[path].added if path in disputes else ())))
        upstreams = _new_words(repo, Change(base, ours))
        present = _lines(repo, Change(base, ours)) & _lines(repo, Change(base, theirs))
        near.update(word for line in present for word in _WORD.findall(line))
        old, _ = _texts(repo, Change(base, theirs))
        novel |= own.keys() - set(_WORD.findall(old))
        if _lowers_a_version(own, _new_words(repo, Change(theirs, base))):
            return False
        found.update({word: count for word, count in own.items() if _is_among(word, near & upstreams.keys())})
    if _DECISIVE & (wanted - found).keys() or len(novel & found.keys()) < _NOVEL_SHARE * len(novel):
        return False
    return bool(wanted) and found.total() >= _OBSOLETE_SHARE * wanted.total()


def _lowers_a_version(added: Counter[bytes], removed: Counter[bytes]) -> bool:
    """Return whether a change only lowers versions, so that a higher one of upstream's does not do its job."""
    new, old = ([order for word in words if (order := _version(word))] for words in (added, removed))
    return bool(new) and len(new) == len(old) and all(map(lt, sorted(new), sorted(old)))


def _version(word: bytes) -> gomod.Order | None:
    return gomod.order(word.decode()) if b"." in word else None


def _is_among(word: bytes, others: set[bytes]) -> bool:
    """Return whether a word is among others, or is a version and they have a higher one of the same major version."""
    version = _version(word)
    if version is None:
        return word in others
    return any(order and order[0] == version[0] and order >= version for order in map(_version, others))


def _texts(repo: Repository, change: Change) -> list[bytes]:
    return [repo.objects.read(side.id) if side and side.is_file else b"" for side in change]


def _new_words(repo: Repository, change: Change) -> Counter[bytes]:
    old, new = (Counter(_WORD.findall(text)) for text in _texts(repo, change))
    return new - old


def _lines(repo: Repository, change: Change) -> set[bytes]:
    """Return the lines that are new in a changed file."""
    old, new = map(telling_lines, _texts(repo, change))
    return new - old


def _moves(repo: Repository, tip: str, path: str, dispute: Dispute, commits: Sequence[str]) -> Iterator[Note]:
    """Yield where the lines that the patch changes or borders are now, if one of `commits` moved most of them."""
    gone = (dispute.patched & dispute.removed) or dispute.removed
    if sum(map(len, gone)) < _RARE_LENGTH:
        return
    for commit in commits:
        changes = repo.diffs.of(commit)
        if path not in changes or not gone & _lines(repo, changes[path].inverse()):
            continue
        others = [other for other, change in changes.items() if change.new and not is_derived(other)]
        for other in sorted(others, key=lambda other: -len(gone & _lines(repo, changes[other])))[:1]:
            moved = gone & _lines(repo, changes[other])
            lines = (b" ".join(line.split()) for line in repo.objects.read_file(tip, other).split(b"\n"))
            longest = max(moved, key=len, default=None)
            row = next((number for number, line in enumerate(lines, 1) if line == longest), None)
            if row and len(moved) * 2 > len(gone):
                yield messages.CODE_MOVED(commit=commit, path=path, destination=other, line=row)
                return
