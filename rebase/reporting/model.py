"""The content of the report, as plain data.

`kfork rebase report --format json` prints these fields, so add to them, but never rename them.
"""

from typing import Literal

from msgspec import Struct

from ..model import Ref
from ..proof import Proof

# Why something needs a reviewer's attention, from the most urgent to the least.
Concern = Literal[
    "overwritten",
    "unfinished",
    "unproven",
    "lost",
    "undone",
    "by-hand",
    "changed",
    "skipped",
    "automatic",
    "same-function",
    "note",
]


class AttentionItem(Struct, frozen=True):
    """Something that a reviewer should look at."""

    concern: Concern
    message: str
    # The old patch that it is about, if any.
    commit: str | None = None
    paths: tuple[str, ...] = ()


class ReportedPatch(Struct, frozen=True):
    """An old patch, as a row of the report's table."""

    commit: str
    subject: str
    # What became of it, in one word: the reason for a drop, the outcome of the replay, or the audit's fate.
    fate: str
    new_commit: str | None
    evidence: str | None
    # How the new commit's diff differs from the old one's, or None if it does not.
    range_diff: str | None
    # The earlier old patches whose lines it changes.
    needs: tuple[str, ...]


class UpstreamChanges(Struct, frozen=True):
    """What upstream added and removed between the old base and the new one."""

    commits: int
    controllers: tuple[str, ...]
    admission_plugins: tuple[str, ...]
    staging_modules: tuple[str, ...]
    # The releases of Kubernetes that the bases are, or are built on.
    old_release: str | None
    new_release: str | None
    # None if they are not known, and then `apis_unknown` says why.
    removed_apis: tuple[str, ...] | None
    apis_unknown: str | None


class ReviewReport(Struct, frozen=True):
    """The description of a rebase for its reviewers: `old_base..branch` became `onto..result`."""

    old_base: Ref
    branch: Ref
    onto: Ref
    result: Ref
    # The most urgent come first.
    attention: tuple[AttentionItem, ...]
    patches: tuple[ReportedPatch, ...]
    # The number of old copies that merges had replaced. They are not in `patches`.
    superseded: int
    # The commits of the result that come from no old patch, such as regeneration. Each is named by its subject.
    added: tuple[Ref, ...]
    upstream: UpstreamChanges
    # None unless the rebase is kfork's own, and has been proven.
    proof: Proof | None = None
