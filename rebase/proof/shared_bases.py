"""The merges in which to look for changes that went to the wrong place, or had no effect.

Code that came with a backport is not in the old base. Seen from there, what the fork and upstream later did to it looks
like two additions. So those files are also seen from the old base with the backports that upstream has taken.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...core.git import Repository, Stages
from ...core.go.derived import is_derived
from ..model import Patch
from .claim import Claim
from .ledger import Ledger
from .lines import is_module_file


class BothChanged(NamedTuple):
    """The trees before and after the fork's change, and the source files that upstream has changed too."""

    before: str
    after: str
    files: dict[str, Stages]
    # The patches that undo a backport in `before`. The result says that upstream's change stays in spite of them.
    undoing: frozenset[str] = frozenset()


def changed_by_both(ledger: Ledger, claim: Claim) -> Iterator[BothChanged]:
    """Yield each change of the expected tree, and then the fork's change since its backports."""
    for before, after in ledger.expected.merged:
        yield BothChanged(before, after, _files(ledger, claim, before, after))
    taken = tuple(patch.commit for patch in claim.live_patches if patch.action == "drop" and patch.reason == "upstream")
    for before, after in ledger.expected.merged if claim.plan.fork and taken else ():
        shared = _with_patches(ledger.repo, before, taken)
        backported = ledger.repo.diffs.between(before, shared)
        files = _files(ledger, claim, shared, after) if backported else {}
        undoing = frozenset(patch.commit for patch in claim.live_patches if _undoes_backport(patch))
        yield BothChanged(shared, after, {path: files[path] for path in files if path in backported}, undoing)


def _undoes_backport(patch: Patch) -> bool:
    return patch.reason == "reverted" or any(note.code == "undoing-left-out" for note in patch.typed_notes)


def _files(ledger: Ledger, claim: Claim, before: str, after: str) -> dict[str, Stages]:
    repo, onto = ledger.repo, claim.plan.onto.commit
    # This has upstream's version of nearly every file, which saves looking each one up.
    rebased = repo.diffs.between(onto, claim.result)
    found: dict[str, Stages] = {}
    for path, (base, fork) in repo.diffs.between(before, after).items():
        if base and not (is_derived(path) or is_module_file(path)):
            upstream = rebased[path].old if path in rebased else repo.objects.file(onto, path)
            if upstream != base:
                found[path] = Stages(base, upstream, fork)
    return found


# Each of the checks asks for it.
@lru_cache(1)
def _with_patches(repo: Repository, tree: str, patches: tuple[str, ...]) -> str:
    """Return a tree with some patches' changes to source files, as far as they apply."""
    objects = repo.objects
    for commit in map(objects.commit, patches):
        changes = {path: sides for path, sides in repo.diffs.of(commit.id).items() if not is_derived(path)}
        if all(objects.file(tree, path) == old for path, (old, _) in changes.items()):
            tree = objects.edit_tree(tree, {path: new for path, (_, new) in changes.items()})
        else:
            tree = repo.merges.take_side(repo.merges.plain(objects.parent_tree(commit), tree, commit.tree), "ours")
    return tree
