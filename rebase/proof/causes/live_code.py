"""Code that the fork keeps, and that upstream has moved into a file which the fork deletes.

Git removes it from its old place with no conflict. If the file then stays deleted, code that both sides have is gone.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from ....core.file_kinds import ending
from ....core.git import Change, Entry
from ..claim import Claim
from ..deletions import Counts, Deletion, bare, deletions_in, has_most_words
from ..ledger import Account, Ledger
from ..lines import is_source, split, telling_words, words


class _Arrival(NamedTuple):
    """Some code that upstream has added to a deleted file."""

    run: Deletion
    # A file of the kind from which it may have come.
    source: str


def files_with_live_code(ledger: Ledger, claim: Claim, deleted: Sequence[Account]) -> set[str]:
    """Return those of the deleted files to which upstream has added code that the fork has and the result lacks."""
    arrivals = list(_arrivals(ledger, claim, deleted))
    if not arrivals:
        return set()
    wanted = {line for run, _ in arrivals for line in run.code}
    endings = {ending(path) for run, source in arrivals for path in (run.path, source)}
    _, fork = ledger.expected.merged[-1]
    changes = ledger.repo.diffs.between(fork, claim.result).items()
    differing = [(path, change) for path, change in changes if ending(path) in endings and is_source(path)]
    in_fork = _count(ledger, [(path, change.old) for path, change in differing], wanted)
    if not in_fork:
        return set()
    in_result = _count(ledger, [(path, change.new) for path, change in differing], in_fork.keys())
    return {run.path for run, _ in arrivals if run.is_lost(in_fork, in_result)}


def _arrivals(ledger: Ledger, claim: Claim, deleted: Sequence[Account]) -> Iterator[_Arrival]:
    """Yield the rare code that upstream has added to the files, and any that a commit took from another file."""
    new_words: dict[str, set[bytes]] = {}
    for path in filter(is_source, (account.path for account in deleted)):
        for base, upstream, _ in ledger.expected.whole_files.get(path, ()):
            for run in _added(ledger, path, Change(base, upstream)):
                new_words.setdefault(path, set()).update(words(run.code))
                yield from [_Arrival(run, path)] if run.is_rare else ()
    for commit in ledger.commits_changing(new_words.keys(), *claim.plan.upstream_range) if new_words else ():
        changes = ledger.repo.diffs.of(commit)
        runs = [run for path in new_words.keys() & changes.keys() for run in _added(ledger, path, changes[path])]
        sources = (path for path in changes if runs and changes[path].old and is_source(path))
        for source in sources:
            taken = {bare(line) for line, count in ledger.reader.delta(source, changes[source]).items() if count < 0}
            for run in (run for run in runs if run.path != source):
                # Upstream may have reworded the code since, or removed it for good.
                moved = {line for line in run.code & taken if has_most_words(line, new_words[run.path])}
                part = run._replace(code=moved)
                if telling_words(moved) and (part.is_rare or run.is_lost(Counter(moved), Counter())):
                    yield _Arrival(part, source)


def _added(ledger: Ledger, path: str, change: Change) -> Iterator[Deletion]:
    """Yield the runs of code that a change adds, which are those that its inverse deletes."""
    return deletions_in(ledger, path, change.inverse())


def _count(ledger: Ledger, files: Sequence[tuple[str, Entry | None]], wanted: Set[bytes]) -> Counts:
    """Count some lines in files, which may be too many to keep in memory."""
    ids = [(path, entry.id) for path, entry in files if entry and entry.is_file]
    texts = zip(ids, ledger.repo.objects.read_many(blob for _, blob in ids), strict=True)
    return Counter(line for (path, _), text in texts for line in map(bare, split(path, text)) if line in wanted)
