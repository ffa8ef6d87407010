"""A directive that one side deletes and the other moves, within its go.mod or go.work, or from the one to the other.

Git takes both sides to have deleted its line. Here directives are known by what they say, wherever they stand.
"""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ...core.go.derived import is_derived
from ..model import Patch
from .causes.people import left_out_by_choice
from .claim import Claim, is_upstreams_own
from .decided import decided_lines
from .ledger import Ledger
from .lines import is_module_file
from .revived import Revived

# Go decides on requirements itself, and a file has each of the other directives just once.
_VERBS = (b"replace ", b"exclude ", b"godebug ", b"tool ", b"use ", b"retract ", b"ignore ")

# The words by which a directive is known.
_Key = tuple[bytes, ...]


def revived_directives(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    """Yield each such directive of the result, unless a person has seen it."""
    onto, merged = claim.plan.onto.commit, ledger.expected.merged
    steps = [(edit.before, edit.after) for edit in claim.edits if edit.maker == "step"]
    for path in sorted(path for path in ledger.expected.changed if is_module_file(path) and not is_derived(path)):
        for at, (before, after) in enumerate(merged):
            names = [ledger.later_name(before, side, path) for side in (after, onto)]
            name = next((name for name in names if name != path), path)
            places = ((before, path), (after, names[0]), (onto, names[1]), (claim.result, name))
            base, fork, upstream, result = (_directives(ledger, *place) for place in places)
            for key in sorted(base.keys() & result.keys() & (fork.keys() ^ upstream.keys())):
                # The fork means a `replace` that it has given another target, whatever became of upstream's.
                if key in fork and _target(fork[key][1]) != _target(base[key][1]):
                    continue
                if any(_count(ledger, old, new, name, key) > 0 for old, new in (*merged[at + 1 :], *steps)):
                    continue
                place, line = result[key]
                patch = _patch_for(ledger, claim, path, key, is_upstreams=key in fork)
                if patch is None or is_upstreams_own(patch):
                    continue
                if {line, base[key][1]}.isdisjoint(decided_lines(ledger, claim, [path, place])):
                    yield Revived(patch.commit, path, place, [line], is_upstreams=key in fork)


def _directives(ledger: Ledger, tree: str, path: str) -> dict[_Key, tuple[str, bytes]]:
    """Return the file and the line of each such directive in a module file and in the workspaces above it."""
    workspaces = (str(folder / "go.work") for folder in PurePosixPath(path).parents)
    lines = ((name, line) for name in (*workspaces, path) for line in ledger.reader.at(tree, name))
    return {_key(line): (name, line) for name, line in lines if line.startswith(_VERBS)}


def _key(line: bytes) -> _Key:
    """Return a directive's words. A `replace` is known by the module that it replaces."""
    old, arrow, _ = line.partition(b" => ")
    return tuple(old.split()[:2] if arrow else old.split())


def _target(line: bytes) -> list[bytes]:
    """Return the path that a `replace` leads to, without its version."""
    return line.partition(b" => ")[2].split()[:1]


def _patch_for(ledger: Ledger, claim: Claim, path: str, key: _Key, *, is_upstreams: bool) -> Patch | None:
    """Return the last wanted patch that deletes a directive or, if upstream does, that changes its file.

    There is none if the fork deleted the directive as well, and then wrote its own.
    """
    repo, left_out = ledger.repo, left_out_by_choice(claim)
    changing = [one for one in claim.live_patches if one.commit not in left_out and path in repo.diffs.of(one.commit)]
    deleting = [
        patch
        for patch in changing
        if _count(ledger, repo.objects.parent_tree(repo.objects.commit(patch.commit)), patch.commit, path, key) < 0
    ]
    if is_upstreams:
        deleting = [] if any(repo.objects.file(patch.commit, path) for patch in deleting) else changing
    return deleting[-1] if deleting else None


def _count(ledger: Ledger, old: str, new: str, path: str, key: _Key) -> int:
    """Return 1 if a directive is added between two trees, -1 if it is deleted, and otherwise 0."""
    return (key in _directives(ledger, new, path)) - (key in _directives(ledger, old, path))
