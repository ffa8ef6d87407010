"""Release notes as data. The JSON and templates have these fields: add to them, never rename them."""

from typing import Literal

from msgspec import Struct

from ...rebase.model import Ref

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


class Note(Struct, frozen=True):
    pr: int
    kinds: tuple[str, ...]
    text: str
    # A login if GitHub was asked, else a name.
    author: str
    title: str
    # A note is Markdown; a title is plain text.
    text_from: Literal["title", "note", "origin"] = "title"
    action_required: bool = False
    sigs: tuple[str, ...] = ()
    # The pull requests that it is a backport of.
    origins: tuple[int, ...] = ()
    commit: str = ""

    @property
    def section(self) -> str:
        return next((title for title, kinds in SECTIONS.items() if {*kinds} & {*self.kinds}), "Uncategorized")


class Omitted(Struct, frozen=True):
    pr: int
    title: str
    reason: str


class Direct(Struct, frozen=True):
    """A commit of no pull request."""

    commit: str
    subject: str
    author: str


class Dependency(Struct, frozen=True):
    module: str
    # Null where it is absent.
    old: str | None
    new: str | None


class SeriesChange(Struct, frozen=True):
    change: Literal["added", "adapted", "folded", "upstream", "dropped", "lost"]
    commit: str
    subject: str


class Fork(Struct, frozen=True):
    old_base: Ref
    new_base: Ref
    upstream_commits: int
    series: tuple[SeriesChange, ...]


class Notes(Struct, frozen=True):
    old: Ref
    new: Ref
    source: Literal["git", "github"]
    # The repository's page.
    url: str | None
    notes: tuple[Note, ...]
    omitted: tuple[Omitted, ...]
    commits: tuple[Direct, ...]
    dependencies: tuple[Dependency, ...]
    fork: Fork | None
