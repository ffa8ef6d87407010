"""Working out from history which hand edits of vendored files the new branch must have.

They come from the new base, from the patches, and from what a person did at a stop. Comparing a file with its module
takes a download, so that is done only for files that are not as git's own merge would leave them.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import dirname, join
from typing import NamedTuple

from ...core.git import Entry, Repository
from ...core.go import derived, vendored
from ...core.go.vendor_originals import VendorOriginals
from ...core.go.vendor_unused import unused_packages
from ...core.go.vendored import HandEdit
from ..conflicts.rules import recorded as recorded_rule
from ..model import Patch
from .replay import was_emptied_by_person
from .state import State


class Change(NamedTuple):
    """A change from one commit or tree to another, of which only some vendored files count."""

    before: str
    after: str
    paths: frozenset[str]
    # The files whose conflicts a person resolved in it.
    resolved: frozenset[str] = frozenset()


class _Difference(NamedTuple):
    """What a change does to one file, apart from vendoring it again."""

    edit: HandEdit
    # Whether it leaves the module's own file, and so only takes an earlier edit back.
    only_undoes: bool


class VendorHistory:
    """Finds the hand edits that an operation's result must have."""

    def __init__(self, repo: Repository, state: State, files: VendorOriginals) -> None:
        self._repo = repo
        self._state = state
        self._files = files
        self._unchecked: set[str] = set()

    def edits_at_risk(self, tree: str, uncommitted: Change | None = None) -> tuple[list[HandEdit], set[str]]:
        """Return the hand edits that `tree` may have lost, and the files for which that can't be told."""
        self._unchecked = set()
        by_people = [*self._changes_by_people(), *([uncommitted] if uncommitted else [])]
        paths = self._overwritten(tree, by_people)
        onto = self._state.plan.onto.commit
        edits: dict[str, list[HandEdit]] = defaultdict(list)
        # A file that is still the new base's has that one's edits, unless it should have lost them to a patch.
        changed = {path for path in paths if self._files.vendored(tree, path) != self._files.vendored(onto, path)}
        changed.update(path for path in paths if self._may_be_renamed(tree, path))
        self._add_whole(edits, onto, changed)
        for change in self._patch_changes:
            found = self._differences(change, paths, edits.keys())
            wanted = self._without_discarded(found) if self._state.plan.fork else list(found.values())
            # The new base's edit may be the one that this reworks, and then the two must become one.
            more = {difference.edit.path for difference in wanted} - changed
            self._add_whole(edits, onto, more)
            changed |= more
            self._add(edits, wanted)
        for change in by_people:
            # Somebody who vendors again does not mean to take edits back. Somebody who resolves a conflict does.
            rewritten = {path for path in paths - change.resolved if _list_of(path) in change.paths}
            found = self._differences(change, paths, edits.keys() & change.resolved, rewritten)
            self._add(edits, found.values())
        return [edit for path in sorted(edits) for edit in edits[path]], self._unchecked

    def is_orphaned(self, tree: str, path: str) -> bool:
        """Return whether `tree` no longer vendors the package that held a file in the new base or in the patches."""
        earlier = (self._state.plan.onto.commit, *(change.after for change in self._patch_changes))
        return self._files.is_orphaned(tree, path, earlier)

    def unlisted_packages(self, tree: str) -> dict[str, set[str]]:
        """Return the packages that each modules.txt listed though nothing used them, and that `tree` lacks."""
        repo, listed = self._repo, self._files.packages
        onto = self._state.plan.onto.commit
        new_base = Change(repo.objects.empty_tree, onto, vendored_paths(repo.diffs.between(onto, tree)))
        found: dict[str, set[str]] = defaultdict(set)
        for change in (new_base, *self._patch_changes):
            for path in sorted(path for path in change.paths if path == _list_of(path)):
                folder = derived.module_folder(path)
                gone = listed(change.after, folder) - listed(change.before, folder) - listed(tree, folder)
                if unused := unused_packages(repo, change.after, folder, gone):
                    found[path] |= unused
        return found

    def _overwritten(self, tree: str, by_people: Sequence[Change]) -> set[str]:
        """Return the vendored files of `tree` that are neither git's merge of the patches nor a person's resolution."""
        plan = self._state.plan
        file = self._files.vendored
        paths = {
            *vendored_paths(self._repo.diffs.between(plan.onto.commit, tree)),
            *(path for change in (*self._patch_changes, *by_people) for path in change.paths),
        }
        twice_updated = self._of_modules_updated_twice(tree)
        paths |= twice_updated
        # A fork that does without a `vendor` has no use for upstream's edits to it.
        trees = (tree, plan.branch.commit if plan.fork else self._state.tip)
        folders = {derived.module_folder(path) for path in paths}
        in_use = {folder for folder in folders if any(derived.is_go_vendor(self._repo, one, folder) for one in trees)}
        last_by_person = {path: change for change in by_people for path in change.paths | change.resolved}

        def is_accounted_for(path: str) -> bool:
            if change := last_by_person.get(path):
                return path in change.resolved and file(tree, path) == file(change.after, path)
            if self._may_be_renamed(tree, path):
                return False
            # Git merges an added file into a package that is gone. A list that was deferred does not show what is.
            if file(tree, path) and _list_of(path) not in self._deferred and self.is_orphaned(tree, path):
                return False
            return path not in twice_updated and self._merged_by_git(path) == vendored.Merged(file(tree, path))

        of_modules = (path for path in paths if derived.module_folder(path) in in_use and path != _list_of(path))
        return {path for path in of_modules if not is_accounted_for(path)}

    def _may_be_renamed(self, tree: str, path: str) -> bool:
        """Return whether a file that is gone may be one that git followed to a conflict under another name."""
        return dirname(path) in self._deferred_folders and not self._files.vendored(tree, path)

    @cached_property
    def _deferred_folders(self) -> set[str]:
        return {*map(dirname, self._deferred)}

    def _of_modules_updated_twice(self, tree: str) -> set[str]:
        """Return the files in which `tree` differs from a side, of the packages that both sides have updated or added.

        Git's merge is no evidence there. What one side holds back of its update looks like no change, and so loses.
        """
        onto, provenance = self._state.plan.onto.commit, self._files.provenance
        found: set[str] = set()
        for change in self._patch_changes:
            if any(path == _list_of(path) for path in change.paths):
                differing = (path for side in (onto, change.after) for path in self._repo.diffs.between(side, tree))
                found.update(
                    path
                    for path in vendored_paths(differing)
                    if _list_of(path) in change.paths
                    if provenance(onto, path) != provenance(change.before, path) != provenance(change.after, path)
                )
        return found

    def _merged_by_git(self, path: str) -> vendored.Merged | None:
        """Return the new base's file with all that the patches change in it, or None if that conflicts."""
        file = self._files.vendored
        merged = vendored.Merged(file(self._state.plan.onto.commit, path))
        for change in self._patch_changes:
            if merged and path in change.paths:
                whole = HandEdit.between(path, file(change.before, path), file(change.after, path))
                merged = None if path in self._deferred else vendored.merge(self._repo, whole, merged.file)
        return merged

    @cached_property
    def _deferred(self) -> set[str]:
        """The files whose conflicts were deferred, which need not be merged again to know that they conflict."""
        return {file.path for patch in self._state.done for file in patch.automatic if file.deferred_to}

    @cached_property
    def _patch_changes(self) -> list[Change]:
        """What the patches bring: a fork's whole change at once, or else each patch's own.

        A fork's old tip has the last word on its edits, and the modules of the commits before it need not be had.
        """
        plan = self._state.plan
        if plan.fork is None:
            changes = ((patch, self._change_of(patch)) for patch in self._live if patch.reason != "upstream")
            return [change._replace(paths=change.paths - _discarded(patch, change.paths)) for patch, change in changes]
        paths = vendored_paths(self._repo.diffs.between(plan.fork_point, plan.branch.commit))
        kept: set[str] = set()
        discarded: set[str] = set()
        for patch in self._live:
            own = self._change_of(patch).paths
            discarded |= _discarded(patch, own)
            kept |= own - _discarded(patch, own)
        # A kept patch may delete a file that a discarded one added, which is no change between the ends.
        return [Change(plan.fork_point, plan.branch.commit, (paths - discarded) | kept)]

    @cached_property
    def _live(self) -> list[Patch]:
        patches = [patch for patch in self._state.done if patch.reason != "superseded"]
        self._repo.diffs.load(patch.commit for patch in patches)
        return patches

    def _change_of(self, patch: Patch) -> Change:
        parents = self._repo.objects.commit(patch.commit).parents
        before = parents[0] if parents else self._repo.objects.empty_tree
        return Change(before, patch.commit, vendored_paths(self._repo.diffs.of(patch.commit)))

    def _without_discarded(self, found: dict[str, _Difference]) -> list[_Difference]:
        """Take out of the fork's edits what came from patches that are dropped on purpose, or resolved by a person."""
        rest = dict(found)
        for patch in reversed(self._live) if found else ():
            paths = _discarded(patch, rest.keys())
            for path, dropped in self._differences(self._change_of(patch), paths, paths).items():
                if left := vendored.undo(self._repo, [rest[path].edit], dropped.edit.inverse()):
                    rest[path] = rest[path]._replace(edit=left[0])
                else:
                    del rest[path]
        # A discarded patch may only have restored what a kept one wrote and vendoring overwrote.
        restored: list[_Difference] = []
        for edit in self._kept_edits({path for path in found if found[path] != rest.get(path)}):
            whole = found[edit.path].edit
            remaining = rest[edit.path].edit.new if edit.path in rest else whole.old
            if not (self._changes_nothing(edit.inverse(), whole.new) or self._changes_nothing(edit, remaining)):
                restored.append(_Difference(edit, only_undoes=False))
        return [*rest.values(), *restored]

    def _kept_edits(self, paths: set[str]) -> list[HandEdit]:
        """Return the edits that the patches which count make to these files, whether or not they were overwritten."""
        edits: dict[str, list[HandEdit]] = defaultdict(list)
        for patch in self._live if paths else ():
            change = self._change_of(patch)
            # A patch that vendors again does not mean to take edits back.
            edited = {path for path in edits if _list_of(path) not in change.paths}
            self._add(edits, self._differences(change, paths - _discarded(patch, paths), edited).values())
        return [edit for path in sorted(edits) for edit in edits[path]]

    def _changes_nothing(self, edit: HandEdit, file: Entry | None) -> bool:
        return vendored.merge(self._repo, edit, file) == vendored.Merged(file)

    def _changes_by_people(self) -> Iterator[Change]:
        """Yield what people changed on the new branch: their own commits, and their resolutions."""
        repo, state = self._repo, self._state
        generated = {step.commit for step in state.steps}
        patches: dict[str | None, list[Patch]] = defaultdict(list)
        for patch in state.done:
            patches[patch.new_commit].append(patch)
        for commit in repo.history.first_parents(state.tip, f"^{state.start}"):
            resolved = {path for patch in patches[commit] for path in _resolved_by_person(patch)}
            if commit in generated or (patches[commit] and not resolved):
                continue
            before = repo.objects.parent_tree(repo.objects.commit(commit))
            for patch in patches[commit]:
                merge = repo.merges.pick(repo.objects.commit(patch.commit), before)
                before = repo.objects.edit_tree(merge.tree, {path: file.ours for path, file in merge.conflicts.items()})
            yield Change(before, commit, vendored_paths(repo.diffs.between(before, commit)), vendored_paths(resolved))

    def _differences(
        self, change: Change, paths: Iterable[str], edited: Collection[str], rewritten: Collection[str] = ()
    ) -> dict[str, _Difference]:
        """Return what a change does by hand to each of these files. Undoing counts only for those that are `edited`.

        The files that are `rewritten` were vendored again, which may have wiped an earlier edit before a new one.
        """
        file = self._files.vendored
        after = self._originals(change.after, [path for path in paths if self._affects(change, path)])
        wanted = {path for path, original in after.items() if path in edited or original != file(change.after, path)}
        found: dict[str, _Difference] = {}
        for path, original in self._originals(change.before, wanted).items():
            # An edit that was there before is not this change's, though it may have moved to a new version.
            earlier = HandEdit.between(path, original, file(change.before, path))
            moved = vendored.merge(self._repo, earlier, after[path])
            old, new = moved.file if moved else after[path], file(change.after, path)
            if path in rewritten and (restored := vendored.merge(self._repo, earlier, new)) and restored.file != new:
                old = after[path]
            if old != new:
                found[path] = _Difference(HandEdit.between(path, old, new), only_undoes=new == after[path])
        return found

    def _affects(self, change: Change, path: str) -> bool:
        """Return whether a change rewrites a file, or holds it back while it changes its module."""
        if path in change.paths:
            return True
        files = self._files
        if files.vendored(change.before, path) != files.vendored(change.after, path):
            return False
        if _list_of(path) in change.paths and files.provenance(change.before, path) != files.provenance(
            change.after, path
        ):
            return True
        return files.in_local_module(change.before, path) != files.in_local_module(change.after, path)

    def _add_whole(self, edits: dict[str, list[HandEdit]], commit: str, paths: Collection[str]) -> None:
        """Add all that is edited by hand in these files of a commit."""
        for path, original in self._originals(commit, paths).items():
            if original != (file := self._files.vendored(commit, path)):
                edits[path].append(HandEdit.between(path, original, file))

    def _add(self, edits: dict[str, list[HandEdit]], differences: Iterable[_Difference]) -> None:
        for edit, only_undoes in differences:
            edits[edit.path] = (vendored.undo if only_undoes else vendored.follow)(self._repo, edits[edit.path], edit)

    def _originals(self, treeish: str, paths: Collection[str]) -> dict[str, Entry | None]:
        originals = self._files.originals(treeish, paths)
        self._unchecked |= set(paths) - originals.keys()
        return originals


def vendored_paths(paths: Iterable[str]) -> frozenset[str]:
    """Return those of the paths that are in a `vendor` folder."""
    return frozenset(path for path in paths if derived.vendoring_folder(path) is not None)


def _list_of(path: str) -> str:
    """Return the path of the modules.txt that belongs to a vendored file."""
    return join(derived.module_folder(path), derived.VENDOR_LIST)


def _discarded(patch: Patch, paths: Iterable[str]) -> set[str]:
    """Return those of the paths in which the patch's change does not count, because a person decided otherwise."""
    if patch.action == "drop" and (patch.reason in ("tagged", "requested") or was_emptied_by_person(patch)):
        return set(paths)
    return _resolved_by_person(patch).intersection(paths)


def _resolved_by_person(patch: Patch) -> set[str]:
    """Return the files whose conflicts a person resolved, but not those that they only changed as well."""
    recorded = (file for file in patch.automatic if file.rule == recorded_rule.NAME)
    return {*patch.by_hand, *(file.path for file in recorded if not recorded_rule.REDONE.matches(file.note))}
