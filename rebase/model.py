"""The plan of a rebase and the fate of each patch, as plain data.

These values are stored while an operation is in progress, so a new field needs a default.
"""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ..core.notes import Note

Action = Literal["pick", "squash", "drop"]
# "carry" for a patch that is kept. The others are the reasons for a drop, which docs/series.md explains.
Reason = Literal["carry", "tagged", "upstream", "empty", "superseded", "reverted", "regenerated", "requested"]
Outcome = Literal["clean", "resolved", "conflict"]
# What must run before a file is right: kfork's tidying of Go modules, or a regeneration step of kfork.toml.
DeferredTo = Literal["tidying", "generator"]

# The name of kfork's own regeneration step. It is also the title of that step's commit, by which the next rebase
# recognises and drops the commit, so it is part of what forks have stored and must not change.
TIDY_STEP = "tidy Go modules"


class Ref(Struct, frozen=True):
    """A commit id, with the name by which the user knows it."""

    name: str
    commit: str


class AutoResolution(Struct, frozen=True):
    """A file that a conflict rule resolved, with no person involved."""

    path: str
    # The name of the rule.
    rule: str
    # What the rule did.
    note: Note
    # Which recorded resolution was used, if one was.
    detail: str | None = None
    # None if the file is final. Otherwise it holds a placeholder until this has run.
    deferred_to: DeferredTo | None = None

    @property
    def how(self) -> str:
        """The text of `note`."""
        return str(self.note)

    @property
    def is_put_off(self) -> bool:
        """Whether the file is deferred to regeneration. `put_off` is that term in the released API."""
        return self.deferred_to is not None


class Break(Struct, frozen=True):
    """A place in a Go file that the rebase has broken, although it may have merged cleanly."""

    path: str
    # Counted from 1, in the rebased file. 0 if the problem has no line.
    line: int
    # The name that is missing, repeated or misused. Empty if none can be told.
    symbol: str
    note: Note
    # The text of the line.
    code: str = ""
    # The patch that needs mending, and the upstream commit that it clashes with, as far as they can be told.
    patch: str | None = None
    upstream_commit: str | None = None
    upstream_subject: str | None = None
    # What upstream renamed the symbol to, or the folder that it moved it to, if that is plain.
    new_name: str | None = None
    # The same in words.
    hint: Note | None = None
    # Whether Go reported it. Otherwise it was found from the syntax alone.
    is_from_build: bool = False

    @property
    def message(self) -> str:
        """The text of `note` and `hint`."""
        return f"{self.note}; {self.hint}" if self.hint else str(self.note)


class Patch(Struct, frozen=True):
    """What happens to one commit of the old series, and why.

    The planner sets the action and the reason, and the replay adds the outcome. `evidence` and `notes` are the text of
    `typed_evidence` and `typed_notes`. Change them through the methods below, which keep both in step.
    """

    commit: str
    subject: str
    action: Action = "pick"
    reason: Reason = "carry"
    # None for a drop, and until the patch has been tried.
    outcome: Outcome | None = None
    # The paths that need a person.
    conflicts: tuple[str, ...] = ()
    # The earlier conflicting patches without which this one would have no conflict.
    follows: tuple[str, ...] = ()
    # Why it has this action.
    evidence: str | None = None
    # The patch that a squash is folded into.
    into: str | None = None
    # Whether kfork.toml chose the action, so that no rule may change it.
    forced: bool = False
    # What else a reviewer should know.
    notes: tuple[str, ...] = ()
    # The commit of the new branch that holds it.
    new_commit: str | None = None
    automatic: tuple[AutoResolution, ...] = ()
    # The conflicted files that a person resolved.
    by_hand: tuple[str, ...] = ()
    typed_evidence: Note | None = None
    typed_notes: tuple[Note, ...] = ()
    # Where it no longer compiles.
    breaks: tuple[Break, ...] = ()
    # For a patch file, the commit that it was exported from.
    known_as: str | None = None
    # The other files that the person changed at its stop, apart from derived ones. None if that is not known.
    also_by_hand: tuple[str, ...] | None = None

    @property
    def ids(self) -> tuple[str, ...]:
        """The commit ids by which an override may name it."""
        return (self.commit, self.known_as) if self.known_as else (self.commit,)

    @property
    def is_unwanted(self) -> bool:
        """Whether it is dropped by choice: by a tag, an override or a skip. A conflict rule's drop is no choice."""
        return self.reason in ("tagged", "requested") or (self.reason == "regenerated" and not self.automatic)

    def dropped(self, reason: Reason, evidence: Note | None = None) -> "Patch":
        """Return a copy that is dropped for this reason."""
        patch = replace(self, action="drop", reason=reason, outcome=None, conflicts=(), into=None)
        return patch.with_evidence(evidence)

    def with_evidence(self, evidence: Note | None) -> "Patch":
        """Return a copy with this evidence in place of its own."""
        return replace(self, evidence=str(evidence) if evidence else None, typed_evidence=evidence)

    def noted(self, *notes: Note) -> "Patch":
        """Return a copy with these notes added."""
        return replace(self, notes=(*self.notes, *map(str, notes)), typed_notes=(*self.typed_notes, *notes))

    def without_notes(self) -> "Patch":
        """Return a copy with no notes."""
        return replace(self, notes=(), typed_notes=())


class ForkBase(Struct, frozen=True):
    """Where a fork's series starts in upstream's history."""

    old_base: Ref
    # The upstream commit that the fork's tree really rests on: `old_base`, or a later one that the fork has merged.
    fork_point: str
    # How `old_base` was found, or None if the user gave it.
    inference: Note | None = None


class Doubt(Struct, frozen=True):
    """A file that the series may get wrong, because it is only a linear copy of the fork's history."""

    path: str
    # As in the proof's `Difference`, if they are known.
    lines: tuple[str, ...] = ()
    more_lines: int = 0
    # If set, the doubt arises only when people drop this patch.
    patch: str | None = None


class Plan(Struct, frozen=True, kw_only=True):
    """The patches to replay onto a commit, each with the action decided for it."""

    # A commit from which the patches can be reached. In a rebase, it is the tip of the fork's branch.
    branch: Ref
    onto: Ref
    # None if the patches are single commits rather than a fork's series. They are then not compared with what
    # upstream did since the fork began.
    fork: ForkBase | None
    # The revisions that select what happened on `onto` since the oldest patch was written.
    upstream_range: tuple[str, ...]
    # In replay order. In a rebase, these are the non-merge commits of old_base..branch, and then `merge_changes`.
    patches: tuple[Patch, ...]
    # A synthetic commit that holds what merge commits changed by hand.
    merge_changes: str | None = None
    # If the patches are reworded copies, the commit that each was copied from.
    origins: tuple[str, ...] = ()
    # The proof stops for each of these.
    doubts: tuple[Doubt, ...] = ()
    typed_notes: tuple[Note, ...] = ()

    @property
    def old_base(self) -> Ref:
        """The commit that the series starts from. Without a fork, the series is empty and this is `branch`."""
        return self.fork.old_base if self.fork else self.branch

    @property
    def fork_point(self) -> str:
        """The upstream commit that the fork's tree rests on. Without a fork, it is that of `branch`."""
        return self.fork.fork_point if self.fork else self.branch.commit

    @property
    def inferred(self) -> str | None:
        """How `old_base` was found, as text, or None if the user gave it."""
        return str(self.fork.inference) if self.fork and self.fork.inference else None

    @property
    def notes(self) -> tuple[str, ...]:
        """The text of `typed_notes`."""
        return tuple(map(str, self.typed_notes))


def deferred_paths(patches: Iterable[Patch], to: DeferredTo | None = None) -> list[str]:
    """Return the files that are not right until regeneration has run, or until just the part `to` of it has."""
    kinds = (to,) if to else ("tidying", "generator")
    return sorted({file.path for patch in patches for file in patch.automatic if file.deferred_to in kinds})


def with_breaks(patches: Iterable[Patch], breaks: Sequence[Break]) -> tuple[Patch, ...]:
    """Return the patches, each with those of the breaks that are its own."""
    return tuple(
        replace(patch, breaks=own)
        if (own := tuple(found for found in breaks if found.patch == patch.commit))
        else patch
        for patch in patches
    )


def is_tidying(step_name: str) -> bool:
    """Return whether a step, or the title of its commit, is kfork's own tidying of a Go module."""
    return step_name == TIDY_STEP or step_name.startswith(f"{TIDY_STEP} in ")
