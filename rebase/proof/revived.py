"""Deletions that had no effect because upstream moved the lines. Git takes both sides to have deleted them."""

from collections.abc import Iterator, Set
from typing import NamedTuple

from ...core.git import Change
from ...core.go.derived import is_derived
from .causes.people import left_out_by_choice
from .claim import Claim
from .expected import fork_changes
from .ledger import Ledger
from .lines import Lines, hunks, is_code, is_import, is_module_file

# A single line this long is unlikely to be written again in another file by chance.
_RARE_LENGTH = 20


class Revived(NamedTuple):
    """Lines that a patch deletes from one file, and that the result has in another place."""

    patch: str
    old_path: str
    path: str
    lines: Lines


def revived_lines(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    """Yield each deletion of the fork that the result lacks, unless a person has seen to that patch."""
    left_out = left_out_by_choice(claim)
    repo, reader = ledger.repo, ledger.reader
    for before, after in fork_changes(repo, claim):
        for path, change in repo.diffs.between(before, after).items():
            if not (change.old and change.new) or is_derived(path) or is_module_file(path):
                continue
            for lines in _deletions(ledger, path, change):
                run = _code(lines)
                old, upstream, result = (
                    _occurrences(run, reader.at(tree, path)) for tree in (before, claim.plan.onto.commit, claim.result)
                )
                if result < upstream or (patch := _deleter(ledger, claim, path, lines, left_out)) is None:
                    continue
                if upstream >= old and (old == 1 or len(run) > 1):
                    yield Revived(patch, path, path, lines)
                elif upstream < old and (len(run) > 1 or len(run[0]) >= _RARE_LENGTH):
                    for other in _destinations(ledger, claim, path, run):
                        moved, kept = (_occurrences(run, reader.at(tree, other)) for tree in (after, claim.result))
                        if kept > moved:
                            yield Revived(patch, path, other, lines)


def _deletions(ledger: Ledger, path: str, change: Change) -> Iterator[Lines]:
    """Yield the runs of lines that a change deletes, with no other code in their place or elsewhere in the file."""
    lost = {line for line, count in ledger.reader.delta(path, change).items() if count < 0 and is_code(line)}
    old, new = (ledger.reader.of(path, side) for side in change)
    for hunk in hunks(old, new) if lost else ():
        lines = old[hunk.old.start : hunk.old.stop]
        if lost.isdisjoint(lines) or any(is_code(new[at]) for at in hunk.new):
            continue
        if _occurrences(_code(lines), new) < _occurrences(_code(lines), old):
            yield lines


def _deleter(ledger: Ledger, claim: Claim, path: str, lines: Lines, left_out: Set[str]) -> str | None:
    """Return the last patch that deletes any of the lines, unless a person has decided what becomes of it."""
    for patch in reversed(claim.live_patches):
        change = ledger.repo.diffs.of(patch.commit).get(path)
        made = ledger.reader.delta(path, change) if change else {}
        if any(made.get(line, 0) < 0 for line in lines if is_code(line)):
            is_decided = patch.commit in left_out or path in patch.by_hand
            return None if is_decided or any(file.path == path for file in patch.automatic) else patch.commit
    return None


def _destinations(ledger: Ledger, claim: Claim, path: str, run: Lines) -> Iterator[str]:
    """Yield the files to which an upstream commit added a run of lines, as it removed them from `path`."""
    repo = ledger.repo

    def gain(name: str, change: Change) -> int:
        old, new = (_occurrences(run, ledger.reader.of(name, side)) for side in change)
        return new - old

    commits = repo.history.commits_changing(path, *claim.plan.upstream_range)
    repo.diffs.load(commits)
    for changes in map(repo.diffs.of, commits):
        if path in changes and gain(path, changes[path]) < 0:
            others = (other for other, change in changes.items() if change.new and not is_derived(other))
            yield from (other for other in others if gain(other, changes[other]) > 0)
            return


def _code(lines: Lines) -> list[bytes]:
    """Return the lines of code without their indentation. Imports are none, since any file may need the same."""
    return [line.strip() for line in lines if is_code(line) and not is_import(line)]


def _occurrences(run: Lines, lines: Lines) -> int:
    """Count how often a file has a run of lines of code."""
    code = _code(lines) if run else []
    return sum(code[at : at + len(run)] == run for at, line in enumerate(code) if line == run[0])
