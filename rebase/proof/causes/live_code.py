"""Code that the fork keeps, and that upstream has moved into a file which the fork deletes.

Git removes it from its old place with no conflict. If the file then stays deleted, code that both sides have is gone.
"""

from collections import Counter
from collections.abc import Sequence, Set

from ....core.file_kinds import ending
from ....core.git import Change, Entry
from ....core.go.derived import is_derived
from ..claim import Claim
from ..deletions import Counts, Deletion, bare, deletions_in
from ..ledger import Account, Ledger
from ..lines import is_module_file, split, telling_words

# Less code than this may leave one file and come to another by chance.
_MIN_LENGTH = 20


def files_with_live_code(ledger: Ledger, claim: Claim, deleted: Sequence[Account]) -> set[str]:
    """Return those of the deleted files to which upstream has added code that the fork has and the result lacks."""
    # What upstream adds is what the inverse of its change deletes.
    added = [
        run
        for account in deleted
        if not (is_derived(account.path) or is_module_file(account.path))
        for stages in ledger.expected.whole_files.get(account.path, ())
        for run in deletions_in(ledger, account.path, Change(stages.ours, stages.base))
    ]
    if not added:
        return set()
    wanted, endings = {line for run in added for line in run.code}, {ending(run.path) for run in added}
    _, fork = ledger.expected.merged[-1]
    changes = ledger.repo.diffs.between(fork, claim.result).items()
    differing = [(path, change) for path, change in changes if ending(path) in endings and not is_derived(path)]
    in_fork = _count(ledger, [(path, change.old) for path, change in differing], wanted)
    if not in_fork:
        return set()
    in_result = _count(ledger, [(path, change.new) for path, change in differing], in_fork.keys())
    return {run.path for run in added if _is_lost(run, in_fork, in_result)}


def _is_lost(run: Deletion, in_fork: Counts, in_result: Counts) -> bool:
    """Return whether the result has no copy of some lines of a run, or fewer copies of most of it than the fork."""
    gone = (line for line in run.code if in_fork[line] and not in_result[line] and telling_words([line]))
    return sum(map(len, gone)) >= _MIN_LENGTH or (run.is_rare and run.is_lost(in_fork, in_result))


def _count(ledger: Ledger, files: Sequence[tuple[str, Entry | None]], wanted: Set[bytes]) -> Counts:
    """Count some lines in files, which may be too many to keep in memory."""
    ids = [(path, entry.id) for path, entry in files if entry and entry.is_file]
    texts = zip(ids, ledger.repo.objects.read_many(blob for _, blob in ids), strict=True)
    return Counter(line for (path, _), text in texts for line in map(bare, split(path, text)) if line in wanted)
