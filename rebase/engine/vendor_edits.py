"""Carrying the hand edits of vendored files over to what a regeneration step has vendored.

Nothing here stops the operation. What the result must have is put in the state, where the proof checks it.
"""

from collections import defaultdict

from ...core.git import Entry
from ...core.go import vendored
from ...core.go.vendor_originals import VendorOriginals
from ...core.go.vendored import HandEdit
from . import messages
from .context import Context
from .vendor_history import Change, VendorHistory


class VendorEdits:
    """Keeps an operation's `vendor_edits` and `vendor_unchecked` up to date, once its patches are replayed."""

    def __init__(self, context: Context) -> None:
        self._repo = context.repo
        self._state = context.state
        self._files = VendorOriginals(context.repo)
        self._history = VendorHistory(context.repo, context.state, self._files)

    def carry(self, tree: str, uncommitted: Change | None = None) -> str:
        """Return a step's output with the hand edits that fit it.

        `uncommitted` is what a person changed in the worktree before the step ran.
        """
        self._record(tree, uncommitted)
        carried, _ = self._merge_into(tree)
        if not carried:
            return tree
        note = messages.VENDOR_EDITS_KEPT(paths=sorted(carried))
        if note not in self._state.notes:
            self._state.notes.append(note)
        return self._repo.objects.edit_tree(tree, carried)

    def conclude(self) -> None:
        """Record what the tip must have, whether or not a step ran, and note what does not fit or was not checked."""
        state = self._state
        self._record(state.tip)
        if misfits := self._merge_into(state.tip)[1]:
            state.notes.append(messages.VENDOR_EDITS_NOT_CARRIED(paths=misfits))
        for path, packages in self._history.unlisted_packages(state.tip).items():
            state.notes.append(messages.VENDOR_PACKAGES_UNLISTED(path=path, packages=sorted(packages)))
        modules: dict[str, list[str]] = defaultdict(list)
        for module, reason in sorted(self._files.unavailable.items()) if state.vendor_unchecked else ():
            modules[str(reason)].append(module)
        state.notes += (messages.MODULE_UNAVAILABLE(modules=names, reason=reason) for reason, names in modules.items())

    def _record(self, tree: str, uncommitted: Change | None = None) -> None:
        edits, unchecked = self._history.edits_at_risk(tree, uncommitted)
        # An edit that was carried is no longer at risk, but the result must still have it.
        self._state.vendor_edits = tuple(dict.fromkeys((*self._state.vendor_edits, *edits)))
        self._state.vendor_unchecked = tuple(sorted(unchecked))

    def _merge_into(self, tree: str) -> tuple[dict[str, Entry | None], list[str]]:
        """Return the files of `tree` that the edits change, as they become, and those that an edit does not fit."""
        files: dict[str, Entry | None] = {}
        misfits: set[str] = set()
        for edit in self._state.vendor_edits:
            file = files.get(edit.path, self._files.vendored(tree, edit.path))
            is_orphaned = edit.original is None and self._history.is_orphaned(tree, edit.path)
            if not is_orphaned and (merged := self._merge(edit, file)):
                files[edit.path] = merged.file
            else:
                misfits.add(edit.path)
        return {path: file for path, file in files.items() if file != self._files.vendored(tree, path)}, sorted(misfits)

    def _merge(self, edit: HandEdit, file: Entry | None) -> vendored.Merged | None:
        # A file that was deleted by hand stays deleted though its module changed it, as in the `deleted` rule.
        return vendored.merge(self._repo, edit, file) if edit.edited else vendored.Merged(None)
