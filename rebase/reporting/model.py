"""What the report says, as data. `rebase report --format json` gives these fields: add to them, never rename them."""

from typing import Literal

from msgspec import Struct

from ..model import Ref

# In the order in which a reviewer should look.
Concern = Literal["unfinished", "lost", "undone", "by-hand", "changed", "skipped", "automatic", "same-function", "note"]


class Item(Struct, frozen=True):
    concern: Concern
    message: str
    # The old patch.
    commit: str | None = None
    paths: tuple[str, ...] = ()


class Row(Struct, frozen=True):
    commit: str
    subject: str
    # What became of it, in a word.
    fate: str
    new_commit: str | None
    evidence: str | None
    range_diff: str | None
    # The old patches whose lines it changes.
    needs: tuple[str, ...]


class News(Struct, frozen=True):
    """What is new upstream between the bases."""

    commits: int
    controllers: tuple[str, ...]
    admission_plugins: tuple[str, ...]
    staging_modules: tuple[str, ...]
    # The releases of Kubernetes that the bases are or are built on.
    old_release: str | None
    new_release: str | None
    # None, with the reason in `apis_unknown`, if that can't be told.
    removed_apis: tuple[str, ...] | None
    apis_unknown: str | None


class Dossier(Struct, frozen=True):
    old_base: Ref
    branch: Ref
    onto: Ref
    result: Ref
    attention: tuple[Item, ...]
    patches: tuple[Row, ...]
    # Old copies that merges had replaced. They have no row.
    superseded: int
    # Commits of the result that are no old patch: regeneration, and those made by hand.
    added: tuple[Ref, ...]
    upstream: News
