"""Loading the catalog that ships in `lifecycle/data`, and indexing it by release and by kind."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from ...core.versions import release_name, require_version
from ...kube.paths import group_of
from . import messages
from .model import ApiKind, ApiResource, CatalogEntry

DATA_FOLDER = Path(__file__).parent.parent / "data"


class Catalog:
    """The entries of several releases, and the history of each kind across them."""

    def __init__(self, releases: Iterable[CatalogEntry]) -> None:
        self.releases = {release.minor: release for release in sorted(releases, key=lambda release: release.minor)}
        # For each kind, its description in each release that has it, oldest first.
        self.history: dict[ApiKind, dict[int, ApiResource]] = {}
        for release in self.releases.values():
            for resource in release.kinds:
                self.history.setdefault(resource.key, {})[release.minor] = resource
        # The types that are a resource in no release.
        self.non_resources = {key for release in self.releases.values() for key in release.non_resources}
        self.non_resources -= self.history.keys()
        # For each API version, its kinds by their own name and by their plural.
        self.kinds_by_name: dict[str, dict[str, str]] = {key.api_version: {} for key in self.non_resources}
        for key, history in self.history.items():
            names = self.kinds_by_name.setdefault(key.api_version, {})
            names[key.kind] = key.kind
            names.update({resource.resource: key.kind for resource in history.values()})
        self.groups = {group_of(api_version) for api_version in self.kinds_by_name}

    def release(self, version: str) -> CatalogEntry:
        """Return the entry for a version such as v1.32.3, or raise an error that names the known releases."""
        minor = require_version(version).minor
        if minor not in self.releases:
            raise messages.UNKNOWN_RELEASE(
                release=release_name(minor),
                oldest=release_name(min(self.releases)),
                newest=release_name(max(self.releases)),
            )
        return self.releases[minor]

    def latest(self, key: ApiKind) -> ApiResource:
        """Return a kind of the catalog as the newest release that has it describes it."""
        history = self.history[key]
        return history[max(history)]

    def with_release(self, release: CatalogEntry) -> "Catalog":
        """Return a catalog that also has `release`, in place of any entry with the same number."""
        return Catalog((self.releases | {release.minor: release}).values())


@cache
def shipped_catalog() -> Catalog:
    """Return the catalog that is installed with kfork."""
    return Catalog(msgspec.json.decode(path.read_bytes(), type=CatalogEntry) for path in DATA_FOLDER.glob("*.json"))
