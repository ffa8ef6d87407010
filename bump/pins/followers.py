"""Choosing the release of a module, such as controller-runtime, that goes with a release of Kubernetes."""

from ...core.go.module_versions import released_versions
from ...core.versions import require_version
from . import family
from .queries import look_up

_BATCH = 10


def release_for(module: str, release: str, current: str | None) -> str | None:
    """Return a module's newest release that is built on the same minor release, and needs no later patch release.

    Nothing older than the version `current` is considered.
    """
    wanted = require_version(release)
    versions = [
        version
        for version in reversed(released_versions(module, retracted=False))
        if family.sort_key(version) >= family.sort_key(current or "")
    ]
    for start in range(0, len(versions), _BATCH):
        found = look_up([f"{module}@{version}" for version in versions[start : start + _BATCH]])
        built_on = {each.version: family.release_of(each.read()) for each in found if not each.error}
        minors = {version: require_version(base).minor for version, base in built_on.items() if base}
        for version in sorted(minors, key=family.sort_key, reverse=True):
            if minors[version] == wanted.minor and family.sort_key(built_on[version] or "") <= family.sort_key(release):
                return version
        if all(minor < wanted.minor for minor in minors.values()) and built_on:
            break
    return None
