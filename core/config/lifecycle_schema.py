"""The schema of [lifecycle]."""

from . import messages
from .tables import InvalidTableError, Table, Text


class Waiver(Table, frozen=True):
    """[[lifecycle.waive]]: permission to keep an API or a setting. It covers the findings that match all its keys."""

    reason: Text
    path: Text | None = None
    api_version: Text | None = None
    kind: Text | None = None
    # A feature gate, a flag without its dashes, an admission plugin, or the path of a field of a configuration.
    name: Text | None = None

    def __post_init__(self) -> None:
        if not (self.path or self.api_version or self.kind or self.name):
            raise InvalidTableError(messages.EMPTY_WAIVER())


class LifecycleSettings(Table, frozen=True):
    """[lifecycle]: the release that a scan checks against, and what it leaves out."""

    target: Text | None = None
    exclude: tuple[Text, ...] = ()
    waive: tuple[Waiver, ...] = ()
    exclude_generated_clients: bool = False
