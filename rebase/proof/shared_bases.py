"""The merges in which to look for changes that went to the wrong place, or had no effect.

Code that came with a backport is not in the old base. Seen from there, what the fork and upstream later did to it looks
like two additions. So those files are also seen from the old base with the backports that upstream has taken.
"""

from collections.abc import Iterator, Set
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ...core.git import Repository, Stages
from ...core.go.derived import VENDOR_LIST, is_derived, vendoring_folder
from ..model import Patch
from .causes.go_modules import VendorLists
from .claim import Claim
from .ledger import Ledger
from .lines import Lines, delta, is_code, is_reordered
from .marked_fields import is_field_marker

_FILES_AT_ONCE = 16


class BothChanged(NamedTuple):
    """The trees before and after the fork's change, and the hand-written files that upstream has changed too."""

    before: str
    after: str
    files: dict[str, Stages]
    # The patches that undo a backport in `before`. The result says that upstream's change stays in spite of them.
    undoing: frozenset[str] = frozenset()


class MergedFile(NamedTuple):
    """A file that both sides changed, followed through their renames."""

    # Its path in the result, and all that it has had.
    path: str
    names: list[str]
    # Its lines in the base, at upstream, in the fork and in the result.
    versions: list[Lines]


def merged_files(ledger: Ledger, claim: Claim, both: BothChanged) -> Iterator[MergedFile]:
    """Yield those of the files in which a side has changed code or reordered lines."""
    reader, onto, left = ledger.reader, claim.plan.onto.commit, iter(both.files.items())
    while batch := list(islice(left, _FILES_AT_ONCE)):
        reader.load(side for _, stages in batch for side in stages)
        for path, stages in batch:
            if all(stages) and not _changes_code(*(reader.of(path, side) for side in stages)):
                continue
            upstreams = path if stages.ours else ledger.later_name(both.before, onto, path)
            forks = path if stages.theirs else ledger.later_name(both.before, both.after, path)
            names = list(dict.fromkeys((forks, upstreams, path)))
            name = next((name for name in names if ledger.repo.objects.file(claim.result, name)), path)
            places = ((both.before, path), (onto, upstreams), (both.after, forks), (claim.result, name))
            yield MergedFile(name, names, [reader.at(*place) for place in places])


def _changes_code(base: Lines, *sides: Lines) -> bool:
    """Return whether either side has changed code, a marker or the order. This is quicker than finding the blocks."""
    return any(
        any(is_code(line) or is_field_marker(line) for line in delta(base, side)) or is_reordered(base, side)
        for side in sides
    )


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


def changed_without(ledger: Ledger, claim: Claim, left_out: Set[str]) -> Iterator[BothChanged]:
    """Yield the fork's change as it is without the patches `left_out`, in the files that those share with others.

    A patch that is left out may hide another's deletion from the expected tree, by putting the lines back.
    """
    repo = ledger.repo
    dropped = [patch.commit for patch in claim.live_patches if patch.commit in left_out] if claim.plan.fork else []
    others = [patch.commit for patch in claim.live_patches if dropped and patch.commit not in left_out]
    repo.diffs.load([*dropped, *others])
    changed = {path for commit in others for path in repo.diffs.of(commit) if not is_derived(path)}
    shared = {path for commit in dropped for path in repo.diffs.of(commit) if path in changed}
    for before, after in ledger.expected.merged if shared else ():
        for commit in reversed(dropped):
            after = _undone(repo, after, commit, shared)
        files = _files(ledger, claim, before, after)
        yield BothChanged(before, after, {path: files[path] for path in files if path in shared})


def _undone(repo: Repository, tree: str, commit: str, paths: Set[str]) -> str:
    """Return a tree without a commit's changes to some files, as far as those can be taken out."""
    objects = repo.objects
    old = {path: change.old for path, change in repo.diffs.of(commit).items() if path in paths}
    if not old:
        return tree
    own = objects.tree_id(commit)
    return repo.merges.take_side(repo.merges.plain(own, tree, objects.edit_tree(own, old)), "ours")


def _undoes_backport(patch: Patch) -> bool:
    return patch.reason == "reverted" or any(note.code == "undoing-left-out" for note in patch.typed_notes)


def _files(ledger: Ledger, claim: Claim, before: str, after: str) -> dict[str, Stages]:
    repo, onto = ledger.repo, claim.plan.onto.commit
    # This has upstream's version of nearly every file, which saves looking each one up.
    rebased = repo.diffs.between(onto, claim.result)
    lists = VendorLists(ledger)

    def is_edited_by_hand(path: str) -> bool:
        """Return whether a side changes a vendored file although its module stays at its version."""
        if vendoring_folder(path) is None or path.endswith(VENDOR_LIST):
            return False
        old, *new = (lists.section(tree, path)[:1] for tree in (before, after, onto))
        return bool(old) and old in new

    found: dict[str, Stages] = {}
    for path, (base, fork) in repo.diffs.between(before, after).items():
        if base and (ledger.is_source(path) or is_edited_by_hand(path)):
            upstream = rebased[path].old if path in rebased else repo.objects.file(onto, path)
            # Renames are not followed in `vendor`, so a file that one side lacks there says nothing.
            if upstream != base and (ledger.is_source(path) or (upstream and fork)):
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
