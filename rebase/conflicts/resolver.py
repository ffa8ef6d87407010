"""The protocol of a conflict rule: what it is given, and the decisions that it may make.

A rule either has an answer that keeps what both sides meant, or leaves the file to the next rule and finally to a
person. To add one, write a module in `rules/` that has `NAME` and `resolve`, and list it in `rules/__init__.py`.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from ...core.config import RebaseSettings
from ...core.git import Changes, Commit, Entry, Merge, Repository, Stages
from ...core.go.derived import vendoring_folder
from ...core.notes import Note
from ..model import DeferredTo, Patch, Plan
from .recorded_resolutions import RecordedResolutions

# The drops that leave out a change which the fork has.
ALTERING_DROPS = ("tagged", "regenerated", "requested", "upstream")


class Resolved(NamedTuple):
    """The file has its final content, or is deleted if `entry` is None."""

    path: str
    entry: Entry | None
    # What the rule did.
    note: Note
    detail: str | None = None


class Deferred(NamedTuple):
    """The file gets a placeholder, and regeneration is to make it again after the last patch."""

    path: str
    placeholder: Entry | None
    note: Note
    to: DeferredTo


class PartlyResolved(NamedTuple):
    """Some of the file's conflicts are resolved. A person gets `draft`, in which the others are marked.

    As after `Declined`, only a recorded resolution may still replace that.
    """

    path: str
    draft: Entry
    note: Note
    detail: str | None = None


class Declined(NamedTuple):
    """The file is of this rule's kind, but needs a person. `Pick.files` does not offer it to later rules."""

    path: str
    # Why, if the person would not see that at once.
    note: Note | None = None


class Skipped(NamedTuple):
    """The whole patch is to be dropped."""

    evidence: Note
    notes: tuple[Note, ...] = ()


# A bare note decides nothing, and is added to the patch.
Decision = Resolved | Deferred | PartlyResolved | Declined | Skipped | Note


class Pick(NamedTuple):
    """One patch merged into the new branch, as the earlier rules have left it."""

    repo: Repository
    commit: Commit
    # The tree that the patch was merged into.
    ours: str
    # It has only the conflicts that are left.
    merge: Merge
    # Whether kfork.toml forces the pick, so that it may not be skipped.
    forced: bool
    plan: Plan
    # The patches before this one, with what became of them.
    done: Sequence[Patch]
    settings: RebaseSettings
    # Whether Go is to type-check the result.
    builds: bool
    # None if recorded resolutions are not to be used.
    recorded: RecordedResolutions | None
    declined: frozenset[str] = frozenset()
    # The names of the rules that have resolved something, wholly or in part.
    used_rules: frozenset[str] = frozenset()

    @property
    def changes(self) -> Changes:
        """What the patch changed on its own base."""
        return self.repo.diffs.of(self.commit.id)

    def files(self) -> Iterator[tuple[str, Stages]]:
        """Yield the conflicts between regular files that no rule has declined, by path."""
        for path, stages in sorted(self.merge.conflicts.items()):
            are_files = any(stages) and all(side is None or side.is_file for side in stages)
            # A file that clashes with a folder is in conflict under a stand-in name, which `paths` lacks.
            if are_files and path in self.merge.paths and path not in self.declined:
                yield path, stages

    def edited_files(self) -> Iterator[tuple[str, Stages]]:
        """Yield those of `files` that the patch adds or edits in place, outside `vendor`."""
        for path, stages in self.files():
            if stages.theirs and vendoring_folder(path) is None and not self._was_moved(path, stages):
                yield path, stages

    def _was_moved(self, path: str, stages: Stages) -> bool:
        """Return whether a rename led to the conflict, in which case its stages do not tell the whole story."""
        if stages.ours and stages.theirs:
            return False
        change = self.changes.get(path)
        return not (stages.base and change and change.old)

    def is_altered(self, path: str) -> bool:
        """Return whether a drop or a person has made a file differ from the fork's, under any name."""
        diffs, objects = self.repo.diffs, self.repo.objects
        for patch in self.done:
            altered = diffs.of(patch.commit) if patch.reason in ALTERING_DROPS else patch.by_hand
            if path in altered:
                return True
            if altered and not objects.file(patch.commit, path):
                renames = diffs.renames(patch.commit, self.commit.tree, skipped_folder="vendor")
                if any(renames.get(name) == path for name in altered):
                    return True
        return self.was_edited_by_hand(path)

    def was_edited_by_hand(self, path: str) -> bool:
        """Return whether a person changed a file at a stop, with a resolution or in a commit of their own."""
        objects = self.repo.objects
        before = objects.file(self.plan.onto.commit, path)
        for patch in (patch for patch in self.done if patch.action != "drop"):
            if any(file.path == path and file.rule == "recorded" for file in patch.automatic):
                return True
            if patch.new_commit is None:
                # The rest is a forecast.
                return False
            made = objects.commit(patch.new_commit)
            now = objects.file(made.tree, path)
            follows_own_commit = patch.action != "squash" and objects.file(objects.parent_tree(made), path) != before
            if follows_own_commit or (patch.by_hand and now != before):
                return True
            before = now
        return objects.file(self.ours, path) != before

    def deletes(self, path: str) -> bool:
        """Return whether the patch deletes this file."""
        return path in self.changes and self.changes[path].new is None

    def read(self, stages: Stages) -> tuple[bytes, bytes, bytes]:
        """Return the base's, our and the patch's content of a file. A side that lacks the file gives no bytes."""
        base, ours, theirs = (self.repo.objects.read(side.id) if side else b"" for side in stages)
        return base, ours, theirs

    def write(self, stages: Stages, content: bytes) -> Entry:
        """Store a file's merged content. It gets the patch's mode, unless upstream changed the mode."""
        base, ours, theirs = (side.mode if side else "" for side in stages)
        return Entry(theirs if ours == base else ours, self.repo.objects.write("blob", content))


class Resolver(Protocol):
    """A conflict rule. A module with these two names is one."""

    # The rule's name in the JSON and the docs.
    NAME: str

    def resolve(self, pick: Pick) -> Iterable[Decision]:
        """Decide on the files that this rule understands, and say nothing about the others."""
        ...
