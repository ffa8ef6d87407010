"""Listing what a reviewer should know about one patch."""

from collections.abc import Iterator, Sequence

from ...core.git import Repository
from ...core.notes import Note
from ..conflicts.rules import deleted, go_lines, moved_folder, owned, recorded
from ..engine import COMMITTED_BY_HAND, RESOLVED_BY_HAND
from ..model import AutoResolution, Patch, Plan
from . import messages
from .derived_files import DerivedFiles
from .excerpts import changed_lines, excerpt
from .model import AttentionItem, Concern
from .outcomes import PatchOutcome
from .shared_functions import SharedFunctionFinder

# These give a result that may well be wrong and still compile: a file in a new place, or without upstream's changes.
_DOUBTFUL_RULES = (moved_folder.NAME, owned.NAME)
_MAX_FUNCTION_LINES = 40


class PatchItems:
    """Makes the items about the patches of one plan."""

    def __init__(self, repo: Repository, plan: Plan, derived: DerivedFiles) -> None:
        self._repo = repo
        self._derived = derived
        self._shared_functions = SharedFunctionFinder(repo, plan)

    def of(self, outcome: PatchOutcome) -> Iterator[AttentionItem]:
        """Yield the items about one patch: how it was resolved or dropped, where it meets upstream, and its notes."""
        patch = outcome.patch
        if patch.by_hand:
            yield self._item("by-hand", messages.PERSON_RESOLVED(), patch, patch.by_hand)
        if patch.reason == "requested":
            evidence = str(patch.evidence).removesuffix(".")
            yield self._item("skipped", messages.DROPPED_ON_REQUEST(evidence=evidence), patch)
        yield from self._resolutions(patch)
        if outcome.was_applied:
            yield from self._functions(patch)
        for note in outcome.notes:
            if deleted.NEW_FILES_STAY.matches(note) and note.fields:
                # Its own sentence lists the files, which are often vendored.
                brief = messages.NEW_FILES_STAY(folders=len(note.fields["folders"]))
                yield self._item("note", brief, patch, note.fields["paths"])
            # The "by-hand" item says this already.
            elif not (RESOLVED_BY_HAND.matches(note) or COMMITTED_BY_HAND.matches(note)):
                yield self._item("note", note, patch)

    def _resolutions(self, patch: Patch) -> Iterator[AttentionItem]:
        """Yield an item for each way in which rules resolved files of the patch, and for each merge within a line."""
        paths: dict[tuple[Concern, str], list[str]] = {}
        for file in patch.automatic:
            sentence = f"{file.how[0].upper()}{file.how[1:]}."
            if go_lines.TOKENS_MERGED.matches(file.note):
                change = self._repo.diffs.of(patch.new_commit).get(file.path) if patch.new_commit else None
                code = excerpt(changed_lines(self._repo, change))
                yield AttentionItem("doubtful", sentence, patch.commit, (file.path,), code)
                continue
            if file.rule == recorded.NAME and file.detail:
                sentence = str(messages.RECORD_USED(record=file.detail))
            paths.setdefault((self._concern_of(file), sentence), []).append(file.path)
        for (concern, sentence), own in sorted(paths.items()):
            yield self._item(concern, sentence, patch, own)

    def _concern_of(self, file: AutoResolution) -> Concern:
        if file.rule == recorded.NAME:
            return "by-hand"
        return "doubtful" if file.rule in _DOUBTFUL_RULES else "automatic"

    def _functions(self, patch: Patch) -> Iterator[AttentionItem]:
        """Yield an item for each file with functions that both sides changed, unless a person has seen to it."""
        seen = {*patch.by_hand, *(file.path for file in patch.automatic if file.rule == recorded.NAME)}
        for path, names, diff in self._shared_functions.find(patch.commit):
            if path not in seen and path not in self._derived:
                code = excerpt(diff.split("\n"), _MAX_FUNCTION_LINES)
                message = str(messages.SAME_FUNCTION(functions=names))
                yield AttentionItem("same-function", message, patch.commit, (path,), code)

    def _item(self, concern: Concern, message: Note | str, patch: Patch, paths: Sequence[str] = ()) -> AttentionItem:
        derived = self._derived.among(paths)
        return AttentionItem(concern, str(message), patch.commit, tuple(paths), derived_paths=derived)
