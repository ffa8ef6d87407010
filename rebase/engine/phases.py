"""The phases of an operation, and which may follow which.

    Replaying  ->  Regenerating         ->  Testing     ->  Finishing
       ^ |            ^ |                     ^ |
       | v            | v                     | v
    Conflict       StepFailed              Unproven
    Editing        NeedsRegeneration       BuildFailed
                                           ExecFailed
                                           Editing

The engine works through the top row by itself. Each of those phases can be entered again from its start, which is all
that recovering from a kill takes. The others are stops, where it waits for a person. Any phase may lead to Aborting.

Each phase holds just the facts that are valid in it. Its tag is what is stored, and for a stop it is also the `status`.
"""

from typing import ClassVar, Literal

from msgspec import Struct

from ...core.notes import Note
from ..conflicts.blame import Culprit
from ..model import Patch

StopStatus = Literal[
    "conflict", "editing", "step-failed", "needs-regeneration", "unproven", "build-failed", "exec-failed"
]


class _Phase(Struct, frozen=True, tag_field="name"):
    """The base of all phases."""

    @property
    def name(self) -> str:
        """The phase's tag, such as "replaying"."""
        return str(self.__struct_config__.tag)


class Replaying(_Phase, frozen=True, tag="replaying"):
    """The patches that are not done yet are being applied."""


class Conflict(_Phase, frozen=True, tag="conflict"):
    """A patch has conflicts that need a person, and they are checked out in the worktree."""

    status: ClassVar[StopStatus] = "conflict"

    patch: Patch
    # The patches after it, each with the outcome that it is expected to have.
    forecast: tuple[Patch, ...]
    # The upstream commits that changed the conflicting lines.
    culprits: tuple[Culprit, ...]
    advice: tuple[Note, ...] = ()


class Editing(_Phase, frozen=True, tag="editing"):
    """Nothing has failed, but a person is to look: at a patch, which is staged in the worktree, or at the result."""

    status: ClassVar[StopStatus] = "editing"

    # None after the last patch.
    patch: Patch | None = None


class Regenerating(_Phase, frozen=True, tag="regenerating"):
    """The regeneration steps that have not run yet are being run."""


class StepFailed(_Phase, frozen=True, tag="step-failed"):
    """A regeneration step failed."""

    status: ClassVar[StopStatus] = "step-failed"

    step: str
    failure: Note


class NeedsRegeneration(_Phase, frozen=True, tag="needs-regeneration"):
    """Conflicts were deferred to regeneration, and nothing has made those files again."""

    status: ClassVar[StopStatus] = "needs-regeneration"

    paths: tuple[str, ...]


class Testing(_Phase, frozen=True, tag="testing"):
    """The result is being proven, checked for breaks or built, and given to the commands of --exec."""


class Unproven(_Phase, frozen=True, tag="unproven"):
    """The result differs from the expected tree with no cause. The state's `proof` says where."""

    status: ClassVar[StopStatus] = "unproven"


class BuildFailed(_Phase, frozen=True, tag="build-failed"):
    """Go reports errors in the result. The state's `breaks` has them."""

    status: ClassVar[StopStatus] = "build-failed"


class ExecFailed(_Phase, frozen=True, tag="exec-failed"):
    """A command of --exec fails on the result."""

    status: ClassVar[StopStatus] = "exec-failed"

    command: str
    failure: Note
    # A new commit on which it fails while the parent passes, or the new base if it fails there too.
    broken_by: str


class Finishing(_Phase, frozen=True, tag="finishing"):
    """The result is final. What is left is to make the branch and to clean up."""

    # The failure that a person chose to accept, if any.
    accepted: ExecFailed | None = None


Stop = Conflict | Editing | StepFailed | NeedsRegeneration | Unproven | BuildFailed | ExecFailed


class Aborting(_Phase, frozen=True, tag="aborting"):
    """A person gave up, and their work is saved. What is left is to clean up."""

    # The stop at which they gave up, if it was at one.
    stop: Stop | None = None


Phase = Replaying | Regenerating | Testing | Finishing | Aborting | Stop

_NEXT: dict[type[Phase], tuple[type[Phase], ...]] = {
    Replaying: (Conflict, Editing, Regenerating, Aborting),
    Conflict: (Replaying, Aborting),
    Editing: (Replaying, Testing, Aborting),
    Regenerating: (Regenerating, StepFailed, NeedsRegeneration, Testing, Aborting),
    StepFailed: (Regenerating, Aborting),
    NeedsRegeneration: (Regenerating, Testing, Aborting),
    Testing: (Regenerating, Testing, Unproven, BuildFailed, ExecFailed, Editing, Finishing, Aborting),
    Unproven: (Testing, Aborting),
    BuildFailed: (Regenerating, Testing, Aborting),
    ExecFailed: (Testing, Unproven, Editing, Finishing, Aborting),
    Finishing: (Aborting,),
    Aborting: (),
}


def may_follow(old: Phase, new: Phase) -> bool:
    """Return whether an operation may go from one phase to another."""
    return type(new) in _NEXT[type(old)]


def patch_at(phase: Phase) -> Patch | None:
    """Return the patch at which a phase is stopped, if there is one."""
    return phase.patch if isinstance(phase, Conflict | Editing) else None
