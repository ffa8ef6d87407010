"""What the proof is told about a result: which patches went into it, and who made each of its commits."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ...core.config import RebaseSettings
from ...core.go.vendored import HandEdit
from ..model import Patch, Plan


class Edit(NamedTuple):
    """One commit of the result, as the trees before and after it."""

    before: str
    after: str
    # A patch whose conflict a person resolved counts as made by the person.
    maker: Literal["replay", "person", "step"]
    # The patches that it holds.
    patches: tuple[Patch, ...] = ()
    # The name of the regeneration step that made it.
    step: str = ""
    # Its id, if a person made it.
    commit: str = ""


class Claim(NamedTuple):
    """A result, and the account of how it came about. The proof trusts only what this says that people did."""

    plan: Plan
    settings: RebaseSettings
    # The tree of the result.
    result: str
    # Every patch of the plan, with what became of it.
    patches: Sequence[Patch]
    # Oldest first.
    edits: Sequence[Edit] = ()
    # The patches that a person skipped at a conflict, or resolved to nothing.
    given_up: frozenset[str] = frozenset()
    # The hand edits of vendored files that the result must have, and the files that could not be checked for any.
    vendor_edits: Sequence[HandEdit] = ()
    vendor_unchecked: Sequence[str] = ()
    # Whether the result is only a plan's, for which no step has run and nobody has resolved a conflict.
    is_forecast: bool = False
    # The commits of the recorded resolutions that a forecast has used and that have no ref yet, by id.
    unpublished_records: Mapping[str, str] = {}

    @property
    def start(self) -> str:
        """The commit that has the files before either side changed them. For single commits, that is the target."""
        return self.plan.fork_point if self.plan.fork else self.plan.onto.commit

    @property
    def parting(self) -> str:
        """The commit since which upstream, or the target of single commits, has gone its own way."""
        excluded = (revision[1:] for revision in self.plan.upstream_range if revision.startswith("^"))
        return self.start if self.plan.fork else next(excluded, self.start)

    @property
    def live_patches(self) -> list[Patch]:
        """The patches that are part of the fork's tree."""
        return [patch for patch in self.patches if patch.reason != "superseded"]


def is_upstreams_own(patch: Patch) -> bool:
    """Return whether a patch is dropped as upstream's and is no carry. Upstream may then write anew what it deletes."""
    return patch.reason == "upstream" and "carry" not in patch.subject.lower()


def holds_changes_of_merges(patch: Patch) -> bool:
    """Return whether a patch stands for what merge commits changed. Only its title tells that in an exported series."""
    return patch.subject.endswith("changes made in merge commits")


def came_out_empty(claim: Claim, patch: Patch) -> bool:
    """Return whether a patch is dropped as empty by git's merge, and not by a person's choice or its record."""
    is_recorded = any(file.rule == "recorded" for file in patch.automatic)
    return patch.reason == "empty" and patch.commit not in claim.given_up and not is_recorded


def dropped_as_upstreams(claim: Claim) -> list[Patch]:
    """Return the patches that are dropped because the new base is taken to have their changes."""
    return [patch for patch in claim.patches if patch.reason == "upstream" or came_out_empty(claim, patch)]
