"""A use of an API or a setting in a file. Uses are sent between processes, so everything in one must pickle."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...core.notes import Note
from ..components.index import Setting

# use:        the code needs the API to be served.
# mention:    the code names the API, and may work without it.
# disabled:   --runtime-config turns the API version off.
# unresolved: the API version is filled in later, and is empty here.
# unclear:    the text spells the API, in a form that does not tell whether it is used.
UseForm = Literal["use", "mention", "disabled", "unresolved", "unclear"]


class UnreadableSourceError(Exception):
    """A file can't be parsed. The scan reports that as a finding, and goes on."""

    def __init__(self, problem: Note, line: int = 1) -> None:
        super().__init__(problem)
        self.problem = problem
        self.line = line


class Spelling(NamedTuple):
    """A range of characters that names an API, and the style in which a replacement must be written there."""

    start: int
    end: int
    # As in `batch/v1`, `v1`, `BatchV1Api` and `V1CronJob`.
    style: Literal["apiVersion", "version", "class", "model"]


class Subject(NamedTuple):
    """The object that a use in a manifest is about."""

    # The object itself, a reference from another object, or a patch or target that applies only where it matches.
    role: Literal["object", "reference", "selector"]
    # None if it may be any.
    name: str | None = None
    # True for a selector that names no group. Its use has only a version for an API version, or nothing for any.
    any_group: bool = False


@dataclass(frozen=True)
class Use:
    """A place where a file refers to an API version, and to one of its kinds if that can be told."""

    api_version: str
    kind: str | None
    line: int
    form: UseForm = "use"
    # Whether it is in a conditional branch of a template.
    conditional: bool = False
    # The text that a fix would rewrite. There is no fix if this is empty, or if there is an obstacle.
    spellings: tuple[Spelling, ...] = ()
    obstacle: Note | None = None
    # What must be fetched before it can be told which API this is, or whether it is used at all.
    prerequisite: Note | None = None
    subject: Subject | None = None


class SettingUse(NamedTuple):
    """A place where a file gives a setting to a program of Kubernetes."""

    setting: Setting
    line: int
    # What a gate is set to, if that is written out.
    value: bool | None = None
    conditional: bool = False


class TextSearch(NamedTuple):
    """What to look for in the outline of a file."""

    apis: bool
    settings: bool
    # Whether it is YAML or JSON, whose objects are a parser's to find.
    is_manifest: bool = False
