"""A `replace` or an `exclude` that one side deletes and the other moves, within its go.mod or to the go.work above.

Git takes both sides to have deleted its line. Here directives are known by their module, wherever they stand.
"""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ...core.go.derived import is_derived
from .causes.people import left_out_by_choice
from .claim import Claim
from .decided import decided_lines
from .ledger import Ledger
from .lines import is_module_file
from .revived import Revived


def revived_directives(ledger: Ledger, claim: Claim) -> Iterator[Revived]:
    """Yield each such directive of the result, unless a person has seen it."""
    onto = claim.plan.onto.commit
    for path in sorted(path for path in ledger.expected.changed if is_module_file(path) and not is_derived(path)):
        for before, after in ledger.expected.merged:
            trees = (before, after, onto, claim.result)
            base, fork, upstream, result = (_directives(ledger, tree, path) for tree in trees)
            for subject in sorted(base.keys() & result.keys()):
                if (subject in fork) == (subject in upstream) or _is_added_again(ledger, claim, after, path, subject):
                    continue
                place, line = result[subject]
                lines = {line, base[subject][1]}
                patch = _patch_for(ledger, claim, path, subject, is_upstreams=subject in fork)
                if patch and lines.isdisjoint(decided_lines(ledger, claim, [path, place])):
                    yield Revived(patch, path, place, [line], is_upstreams=subject in fork)


def _directives(ledger: Ledger, tree: str, path: str) -> dict[bytes, tuple[str, bytes]]:
    """Return the file and the line of each such directive that applies to a module, by what comes before its arrow."""
    workspaces = (str(folder / "go.work") for folder in PurePosixPath(path).parents)
    return {
        line.partition(b" => ")[0]: (name, line)
        for name in (*workspaces, path)
        for line in ledger.reader.at(tree, name)
        if line.startswith((b"replace ", b"exclude "))
    }


def _is_added_again(ledger: Ledger, claim: Claim, after: str, path: str, subject: bytes) -> bool:
    """Return whether a later pick of a backport, or a step, adds a directive."""
    trees = [tree for _, tree in ledger.expected.merged]
    steps = ((edit.before, edit.after) for edit in claim.edits if edit.maker == "step")
    later = ledger.expected.merged[trees.index(after) + 1 :]
    return any(_count(ledger, old, new, path, subject) > 0 for old, new in (*later, *steps))


def _patch_for(ledger: Ledger, claim: Claim, path: str, subject: bytes, *, is_upstreams: bool) -> str | None:
    """Return the last wanted patch that deletes a directive or, if upstream does, that changes its file."""
    repo, left_out = ledger.repo, left_out_by_choice(claim)
    for commit in (repo.objects.commit(patch.commit) for patch in reversed(claim.live_patches)):
        if commit.id in left_out or path not in repo.diffs.of(commit.id):
            continue
        if is_upstreams or _count(ledger, repo.objects.parent_tree(commit), commit.tree, path, subject) < 0:
            return commit.id
    return None


def _count(ledger: Ledger, old: str, new: str, path: str, subject: bytes) -> int:
    """Return 1 if a directive is added between two trees, -1 if it is deleted, and otherwise 0."""
    return (subject in _directives(ledger, new, path)) - (subject in _directives(ledger, old, path))
