"""Plans and results, as data. These are stored while a rebase is in progress, so fields are only ever added."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Action = Literal["pick", "squash", "drop"]
Reason = Literal["carry", "tagged", "upstream", "empty", "superseded", "reverted", "regenerated", "requested"]
Outcome = Literal["clean", "resolved", "conflict"]
Rule = Literal["go-mod", "go-sum", "vendor", "generated", "imports", "deleted", "recorded"]

RULES: dict[Rule, str] = {
    "go-mod": "merged by directive, to be tidied",
    "go-sum": "put off to regeneration",
    "vendor": "put off to regeneration",
    "generated": "put off to regeneration",
    "imports": "imports merged as a set",
    "deleted": "kept deleted, though upstream changed it",
    "recorded": "resolved as recorded",
}


class Automatic(Struct, frozen=True):
    """A conflicted file that kfork resolved."""

    path: str
    rule: Rule
    detail: str | None = None

    @property
    def is_put_off(self) -> bool:
        return self.rule in ("go-mod", "go-sum", "vendor", "generated")

    @property
    def how(self) -> str:
        return RULES[self.rule] + (f" ({self.detail})" if self.detail else "")


class Patch(Struct, frozen=True):
    """What happens to one commit of the old series, and why."""

    commit: str
    subject: str
    action: Action = "pick"
    reason: Reason = "carry"
    # None for a drop, and until the patch has been tried.
    outcome: Outcome | None = None
    conflicts: tuple[str, ...] = ()
    # Earlier conflicts without which this patch would have none.
    follows: tuple[str, ...] = ()
    evidence: str | None = None
    # The patch that a squash folds into.
    into: str | None = None
    # kfork.toml decided, so no rule may change the action.
    forced: bool = False
    notes: tuple[str, ...] = ()
    new_commit: str | None = None
    automatic: tuple[Automatic, ...] = ()
    # The conflicted files that a person resolved.
    by_hand: tuple[str, ...] = ()

    def dropped(self, reason: Reason, evidence: str | None = None) -> "Patch":
        return replace(self, action="drop", reason=reason, evidence=evidence, outcome=None, conflicts=(), into=None)

    def noted(self, *notes: str) -> "Patch":
        return replace(self, notes=(*self.notes, *notes))


class Ref(Struct, frozen=True):
    """A commit, and what the user calls it."""

    name: str
    commit: str


class Plan(Struct, frozen=True):
    old_base: Ref
    branch: Ref
    onto: Ref
    # How `old_base` was found, if it was not given.
    inferred: str | None
    # The upstream commit that the fork's tree really rests on: `old_base`, or a later one.
    fork_point: str
    # The revisions that select what upstream did since the oldest patch was written.
    upstream_range: tuple[str, ...]
    # In replay order: each non-merge commit of old_base..branch, then `merge_changes`.
    patches: tuple[Patch, ...]
    # A commit made up to hold what merge commits changed by hand.
    merge_changes: str | None = None
    notes: tuple[str, ...] = ()
    # For a backport: its target's name, and the commit that each patch was copied from.
    backport_to: str | None = None
    origins: tuple[str, ...] = ()


def put_off(patches: Iterable[Patch]) -> list[str]:
    """The files that are not right until regeneration has run."""
    return sorted({done.path for patch in patches for done in patch.automatic if done.is_put_off})
