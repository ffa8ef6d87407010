"""The content of the report, as plain data.

`kfork rebase report --format json` prints these fields, so add to them, but never rename them.
"""

from typing import Literal

from msgspec import Struct

from ..model import Ref
from ..proof import Proof

# Why something needs a reviewer's attention, from the most urgent to the least.
Concern = Literal[
    "breaks",
    "overwritten",
    "unfinished",
    "unproven",
    "lost",
    "undone",
    "by-hand",
    "doubtful",
    "changed",
    "skipped",
    "inexact",
    "same-function",
    "note",
    "derived",
    "automatic",
]
# The concerns that are only for the record, and are shown folded.
ROUTINE: tuple[Concern, ...] = ("derived", "automatic")


class AttentionItem(Struct, frozen=True):
    """Something that a reviewer should look at."""

    concern: Concern
    message: str
    # The old patch that it is about, if any.
    commit: str | None = None
    paths: tuple[str, ...] = ()
    # For a break, numbered lines with a > before the broken one. Otherwise lines of a diff. A long text is cut.
    code: str | None = None
    # The upstream commit that a break clashes with.
    upstream_commit: str | None = None
    upstream_subject: str | None = None
    # Those of `paths` that tools write, and that need not be named one by one.
    derived_paths: tuple[str, ...] = ()


class ReportedPatch(Struct, frozen=True):
    """An old patch, as a row of the report's table."""

    commit: str
    subject: str
    # What became of it, in one word: the reason for a drop, the outcome of the replay, or the audit's fate.
    fate: str
    new_commit: str | None
    evidence: str | None
    # How the new commit's diff differs from the old one's outside derived files, go.mod and go.work, if it does.
    range_diff: str | None
    # The earlier old patches whose lines it changes.
    needs: tuple[str, ...]
    # The lines of go.mod and go.work that only one of the two commits changes, in the form of a range-diff.
    module_diff: str | None = None
    # The derived files that the two commits do not change alike.
    derived_paths: tuple[str, ...] = ()
    # The commits that `evidence` names.
    evidence_commits: tuple[str, ...] = ()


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
    # The gates, flags, admission plugins and configuration that change between the releases, by heading.
    settings: dict[str, list[str]] = {}
    # A sentence for each stretch of releases for which those are not known.
    settings_unknown: tuple[str, ...] = ()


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
    # Whether --build and the commands of --exec passed on `result`, or None if none ran on it.
    built: bool | None = None
    # Whether Go was asked to type-check it. If not, `built` is about the commands alone.
    type_checks: bool = False
    # The folders of the modules that the build left out.
    modules_not_built: tuple[str, ...] = ()
    # The phase of a rebase that is still in progress.
    phase: str | None = None
    # The number of commits that were added to the branch after the rebase, and which `proof` does not cover.
    later_commits: int = 0
    # The repository's page on GitHub, if a remote is there.
    repository_url: str | None = None
