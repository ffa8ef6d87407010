"""The schema of [rebase]. A rebase in progress stores these settings, so their fields are a stored format too."""

import re
from typing import Annotated, Literal

from msgspec import Meta, field

from . import messages
from .tables import InvalidTableError, Step, Table, Text, require_unique


class TagWords(Table, frozen=True):
    """[rebase.tags]: the words that tag a subject in this fork, in addition to the built-in ones."""

    prefixes: tuple[Text, ...] = ()
    carry: tuple[Text, ...] = ()
    drop: tuple[Text, ...] = ()
    squash: tuple[Text, ...] = ()


class Override(Table, frozen=True):
    """[[rebase.override]]: a decision to pick or drop one patch, which overrules the planner."""

    action: Literal["pick", "drop"]
    reason: Text
    commit: str | None = None
    subject: Text | None = None

    def __post_init__(self) -> None:
        if (self.commit is None) == (self.subject is None):
            raise InvalidTableError(messages.OVERRIDE_NEEDS_ONE_PATCH())
        if self.commit is not None and not re.fullmatch(r"[0-9a-fA-F]{7,64}", self.commit):
            raise InvalidTableError(messages.INVALID_COMMIT_ID())


class RegenerationStep(Step, frozen=True):
    """[[rebase.regenerate]]: a command that runs after the last patch, and whose changes become a commit."""

    # Globs of the files that it writes.
    outputs: tuple[Text, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if "\n" in self.name:
            raise InvalidTableError(messages.MULTILINE_STEP_NAME())


class RebaseSettings(Table, frozen=True):
    """[rebase]: how the series is read and replayed."""

    # None follows git's format.signOff.
    signoff: bool | None = None
    tag_prefix: Annotated[str, Meta(pattern=r"^\w[\w-]*$")] = "UPSTREAM"
    tags: TagWords = field(default_factory=TagWords)
    override: tuple[Override, ...] = ()
    regenerate: tuple[RegenerationStep, ...] = ()
    # Globs of the files that the fork owns outright. None stands for the OWNERS files that it has rewritten.
    owned: tuple[Text, ...] | None = None
    # The defaults of --build, --exec and --merge.
    build: bool = False
    exec: Text | tuple[Text, ...] = ()
    merge: bool = False
    # Whether all that the proof would only name for review stops the run.
    strict: bool = False

    def __post_init__(self) -> None:
        require_unique([step.name for step in self.regenerate], messages.DUPLICATE_STEP)

    @property
    def outputs(self) -> list[str]:
        """The output globs of all regeneration steps."""
        return [glob for step in self.regenerate for glob in step.outputs]
