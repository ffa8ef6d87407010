"""Release notes as data. The JSON and templates have these fields: add to them, never rename them."""

from typing import Literal

from msgspec import Struct

from ...rebase import Ref

# Kubernetes' sections in their order, each with its kinds.
SECTIONS = {
    "Deprecation": ("deprecation",),
    "API Change": ("api-change",),
    "Feature": ("feature",),
    "Design": ("design",),
    "Documentation": ("documentation",),
    "Failing Test": ("failing-test",),
    "Bug or Regression": ("bug", "regression"),
    "Other (Cleanup or Flake)": ("cleanup", "flake"),
    "Uncategorized": (),
}


class ReleaseNote(Struct, frozen=True):
    """The entry of one pull request."""

    pr: int
    # Its `kind/` labels, without that prefix.
    kinds: tuple[str, ...]
    text: str
    # A login if GitHub was asked, or else a name.
    author: str
    title: str
    # The text is Markdown if it is the pull request's own note or its origin's, and plain if it is the title.
    text_from: Literal["title", "note", "origin"] = "title"
    action_required: bool = False
    sigs: tuple[str, ...] = ()
    # The pull requests that it is a backport of.
    origins: tuple[int, ...] = ()
    # The commit that landed it.
    commit: str = ""

    @property
    def section(self) -> str:
        """The title of the first section that one of its kinds belongs to."""
        return next((title for title, kinds in SECTIONS.items() if {*kinds} & {*self.kinds}), "Uncategorized")


class OmittedPull(Struct, frozen=True):
    """A pull request that asks to be left out of the notes."""

    pr: int
    title: str
    reason: str
    # The stable code of `reason`.
    reason_code: str


class DirectCommit(Struct, frozen=True):
    """A commit that belongs to no pull request."""

    commit: str
    subject: str
    author: str


class DependencyChange(Struct, frozen=True):
    """A Go module whose version differs between the two ends."""

    module: str
    # None at an end that does not require the module.
    old: str | None
    new: str | None


class SeriesChange(Struct, frozen=True):
    """A patch that was added to a fork, or that a rebase did not keep as it was."""

    change: Literal["added", "adapted", "folded", "upstream", "dropped", "lost"]
    commit: str
    subject: str


class ForkChanges(Struct, frozen=True):
    """How a fork's upstream base and its patch series changed."""

    old_base: Ref
    new_base: Ref
    # How many commits the new base has that the old one lacks.
    upstream_commits: int
    series: tuple[SeriesChange, ...]


class ReleaseNotes(Struct, frozen=True):
    """Everything that changed between `old` and `new`."""

    old: Ref
    new: Ref
    source: Literal["git", "github"]
    # The repository's web page.
    url: str | None
    notes: tuple[ReleaseNote, ...]
    omitted: tuple[OmittedPull, ...]
    commits: tuple[DirectCommit, ...]
    dependencies: tuple[DependencyChange, ...]
    # None if the repository is not a fork.
    fork: ForkChanges | None
