"""What the lifecycle commands return."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from ..core.findings import Checked, Finding
from .catalog.model import ApiKind, ApiResource, CatalogEntry
from .components.changes import ComponentChanges, compare_components


class Recommendation(NamedTuple):
    """The advice to move from the kind `old` to the resource `new`, which the release serves."""

    old: ApiKind
    new: ApiResource


class ServedApis(CatalogEntry, frozen=True):
    """What a release serves, and what to use instead of the kinds that it has removed or discourages."""

    recommendations: tuple[Recommendation, ...] = ()

    def replacement_for(self, key: ApiKind) -> ApiResource | None:
        """Return the resource to use instead of a kind, or None if the kind is fine or nothing replaces it."""
        return next((new for old, new in self.recommendations if old == key), None)


class ApiDiff(NamedTuple):
    """How the APIs of two releases differ. `new.replacement_for` says what to use instead of a listed resource."""

    old: CatalogEntry
    new: ServedApis
    # These resources are described as the old release has them, and all those below as the new release does.
    removed: list[ApiResource]
    added: list[ApiResource]
    deprecated: list[ApiResource]
    # Served by both releases, but by default in only one of them.
    switched: list[ApiResource]

    @property
    def components(self) -> ComponentChanges:
        """How the gates, flags, admission plugins and configuration of the releases' programs differ."""
        return compare_components(self.old.minor, self.new.minor)


@dataclass
class Coverage:
    """What became of each file of a scan."""

    # The number of files that were read, and hold nothing that kfork does not understand.
    read: int = 0
    # The paths of the files that have a finding `not-understood`, or `unreadable`, and of those that are not text.
    not_understood: list[str] = field(default_factory=list[str])
    unreadable: list[str] = field(default_factory=list[str])
    binary: list[str] = field(default_factory=list[str])
    # The number of files that kfork.toml excludes.
    excluded: int = 0


@dataclass(kw_only=True)
class ScanResult(Checked):
    """The findings of a scan, the number of files that it read, and the diffs of its fixes."""

    # The target release, as the caller or kfork.toml wrote it.
    version: str
    coverage: Coverage = field(default_factory=Coverage)


class ClusterFindings(list[Finding]):
    """The findings in a live cluster. `version` is the target release, as the caller or kfork.toml wrote it."""

    def __init__(self, findings: Iterable[Finding], version: str) -> None:
        super().__init__(findings)
        self.version = version
