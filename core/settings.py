"""The schema of kfork.toml. Keys are only ever added; docs/configuration.md describes each."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

FORMAT_VERSION = 1

Text = Annotated[str, Meta(pattern=r"\S")]


class Table(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """A TOML table. A mistyped key is an error, since ignoring it could drop a patch."""


class TagWords(Table, frozen=True):
    """Words that tag a subject in this fork, beside the built-in ones."""

    prefixes: tuple[Text, ...] = ()
    carry: tuple[Text, ...] = ()
    drop: tuple[Text, ...] = ()
    squash: tuple[Text, ...] = ()


class Override(Table, frozen=True):
    action: Literal["pick", "drop"]
    reason: Text
    commit: str | None = None
    subject: Text | None = None

    def __post_init__(self) -> None:
        if (self.commit is None) == (self.subject is None):
            raise ValueError("An override names its patch with exactly one of `commit` and `subject`")
        if self.commit is not None and not re.fullmatch(r"[0-9a-fA-F]{7,64}", self.commit):
            raise ValueError("`commit` takes a commit id of at least 7 hexadecimal digits")


class RegenerationStep(Table, frozen=True):
    name: Text
    run: Text | Annotated[tuple[str, ...], Meta(min_length=1)]
    dir: str = "."

    def __post_init__(self) -> None:
        folder = PurePosixPath(self.dir)
        if folder.is_absolute() or ".." in folder.parts:
            raise ValueError("`dir` must be a relative path inside the repository")
        if "\n" in self.name:
            raise ValueError("`name` becomes a commit's subject, so it must be one line")


class RebaseSettings(Table, frozen=True):
    signoff: bool | None = None
    tag_prefix: Annotated[str, Meta(pattern=r"^\w[\w-]*$")] = "UPSTREAM"
    tags: TagWords = field(default_factory=TagWords)
    override: tuple[Override, ...] = ()
    regenerate: tuple[RegenerationStep, ...] = ()

    def __post_init__(self) -> None:
        names = [step.name for step in self.regenerate]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"Two regeneration steps have the name `{repeated[0]}`")


class Waiver(Table, frozen=True):
    """Each key that is given must fit a finding."""

    reason: Text
    path: Text | None = None
    api_version: Text | None = None
    kind: Text | None = None

    def __post_init__(self) -> None:
        if not (self.path or self.api_version or self.kind):
            raise ValueError("A waiver needs `path`, `api-version` or `kind`")


class LifecycleSettings(Table, frozen=True):
    exclude: tuple[Text, ...] = ()
    waive: tuple[Waiver, ...] = ()


class Settings(Table, frozen=True):
    version: Annotated[int, Meta(ge=1)] = FORMAT_VERSION
    rebase: RebaseSettings = field(default_factory=RebaseSettings)
    lifecycle: LifecycleSettings = field(default_factory=LifecycleSettings)
