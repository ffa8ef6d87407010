"""The releases of a required module, from the one in use backwards. Each is downloaded when it is first asked for."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ....core.config import Copy
from ....core.errors import KforkError
from ....core.files import read_bounded
from ....core.findings import Finding
from ....core.go import messages as go_messages
from ....core.go import mod, module_versions, modules
from ....core.limits import MAX_SOURCE_BYTES
from ....core.progress import Progress
from .. import messages
from ..origins import FolderOrigin, go_mod_of

# How many releases of a minor version are tried, if the proxy refuses its first.
_TRIES_PER_MINOR = 3


class Requirement(NamedTuple):
    """A module as a go.mod requires it, and what stands for it after `replace`."""

    module: str
    version: str
    used: mod.Module
    # The folder that replaces it, if one does.
    folder: Path | None

    @staticmethod
    def of(module: str, go_mod: Path, parsed: mod.GoMod) -> "Requirement":
        """Return how the parsed file `go_mod` requires one of its modules."""
        used = parsed.effective(module)
        return Requirement(module, parsed.requires[module], used, None if used.version else go_mod.parent / used.path)


class Release(NamedTuple):
    """One version of a module on disk."""

    # As `--base` takes it: a version or, for another module that stands in, `PATH@VERSION`.
    name: str
    origin: FolderOrigin

    def read(self, source: str) -> bytes | None:
        """Return a file's content, or None if this version lacks the file."""
        return self.origin.read(source) if (self.origin.folder / source).is_file() else None


def read_go_mod(go_mod: Path, root: Path) -> mod.GoMod:
    """Parse a go.mod of the project at `root`, or raise KforkError."""
    try:
        return mod.parse(read_bounded(go_mod, MAX_SOURCE_BYTES))
    except (mod.GoModError, OSError) as error:
        raise messages.GO_MOD_UNREADABLE(go_mod=go_mod.relative_to(root), error=error) from error


def requirement_of(copy: Copy, root: Path) -> tuple[Path, Requirement]:
    """Return the go.mod above a copy from a module, and how it requires that. Raise KforkError if it does not."""
    go_mod = go_mod_of(copy, root)
    parsed = read_go_mod(go_mod, root)
    if not copy.module or copy.module not in parsed.requires:
        raise messages.MODULE_NOT_REQUIRED(go_mod=go_mod.relative_to(root), module=copy.module)
    return go_mod, Requirement.of(copy.module, go_mod, parsed)


class History:
    """The versions of one module, up to the one that a go.mod uses."""

    def __init__(self, requirement: Requirement, progress: Progress) -> None:
        self.requirement = requirement
        self._progress = progress
        self._required: Release | None = None
        self._releases: dict[mod.Module, Release | None] = {}
        self._listing_error: KforkError | None = None

    @property
    def required(self) -> Release:
        """The version in use. Raises KforkError if it can't be had."""
        # Before Python 3.12, a `cached_property` would make the downloads of all modules wait for each other.
        self._required = self._required or self._open_required()
        return self._required

    def _open_required(self) -> Release:
        module, _, used, folder = self.requirement
        if folder is None:
            return self._download(used)
        if not folder.is_dir():
            raise messages.REPLACEMENT_MISSING(module=module, folder=used.path)
        return Release(used.path, FolderOrigin(used.path, folder))

    def minors(self) -> Iterator[Release]:
        """Yield the first release of each minor version that is older than the one in use, the newest first."""
        for versions in reversed(self._by_minor.values()):
            if release := next(filter(None, map(self.release, versions[:_TRIES_PER_MINOR])), None):
                yield release

    def patches(self, release: Release) -> list[mod.Module]:
        """Return the releases of the same minor version as `release` that are older than the one in use."""
        return self._by_minor.get(_minor(release.origin.revision.rpartition("@")[2]), [])

    def release(self, version: mod.Module) -> Release | None:
        """Return an earlier version, or None if it can't be had. `gaps` then says so."""
        if version not in self._releases:
            self._progress(str(messages.READING(revision=f"{version.path}@{version.version}")))
            try:
                self._releases[version] = self._download(version)
            except KforkError as error:
                if go_messages.GO_NOT_INSTALLED.matches(error):
                    raise
                self._releases[version] = None
        return self._releases[version]

    def gaps(self, path: str) -> list[Finding]:
        """Return a warning at `path` if versions that were asked for could not be listed or downloaded."""
        module = self.requirement.module
        missing = [version.version for version, release in self._releases.items() if release is None]
        if self._listing_error:
            note = messages.HISTORY_UNKNOWN(module=module, cause=self._listing_error.cause)
        elif missing:
            note = messages.VERSIONS_UNAVAILABLE(module=module, versions=missing)
        else:
            return []
        details = {"module": module, "versions": missing}
        return [Finding("copy-version-unavailable", "warning", path, 1, str(note), details)]

    @cached_property
    def _by_minor(self) -> dict[mod.Order, list[mod.Module]]:
        """The earlier releases, oldest first. A fork with none of its own has those of the module that it replaces."""
        module, version, used, _ = self.requirement
        if used.version is None:
            return {}
        earlier = self._listed(used.path, used.version, inclusive=False)
        if not earlier and used.path != module:
            earlier = self._listed(module, version, inclusive=True)
        by_minor: dict[mod.Order, list[mod.Module]] = {}
        for release in earlier:
            by_minor.setdefault(_minor(release.version or ""), []).append(release)
        return by_minor

    def _listed(self, module: str, limit: str, *, inclusive: bool) -> list[mod.Module]:
        try:
            versions = module_versions.released_versions(module)
        except KforkError as error:
            if go_messages.GO_NOT_INSTALLED.matches(error):
                raise
            self._listing_error = error
            return []
        top = mod.order(limit) or ()
        earlier = (each for each in versions if (mod.order(each) or ()) < top or (inclusive and each == limit))
        return [mod.Module(module, version) for version in earlier]

    def _download(self, version: mod.Module) -> Release:
        revision = f"{version.path}@{version.version}"
        name = revision.removeprefix(f"{self.requirement.module}@")
        return Release(name, FolderOrigin(revision, modules.download(revision)))


def _minor(version: str) -> mod.Order:
    return (mod.order(version) or ())[:2]
