"""Deciding from its bytes which flagged API versions a Go file may use, so that most files are never parsed.

This is sound because every form that `finder` understands spells out the API's version and, in one of a few ways,
its group. A new form there needs its spelling here.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ....kube.paths import group_of
from ...api_versions import Stability, maturity, version_of
from ...assessment import TargetRelease
from ..names import group_folder

# How code takes the group from an imported package: GroupName, SchemeGroupVersion.Group, or Resource(...).WithVersion.
_IMPORTED_GROUP_SIGNS = (b".group", b".withversion(")


class _Signs(NamedTuple):
    """The byte strings, in lower case, that show that a file may use one API version."""

    api_version: str
    # The file must have one of these. They are few, so most files are ruled out cheaply.
    keywords: tuple[bytes, ...]
    # It must also spell out the group in one of these ways, or take it from one of the imports.
    group_spellings: tuple[bytes, ...]
    # Imports of any version of the group, whose GroupName can be combined with a version in a string.
    imports: tuple[bytes, ...]

    def appear_in(self, lowered: bytes) -> bool:
        """Return whether a file's content, in lower case, has the signs."""
        # A bound method with `map` is faster than a generator, and this runs many times for each file.
        contains = lowered.__contains__
        if not any(map(contains, self.keywords)):
            return False
        if any(map(contains, self.group_spellings)):
            return True
        return any(map(contains, self.imports)) and any(map(contains, _IMPORTED_GROUP_SIGNS))


class GoPrefilter:
    """The signs of every API version in which the target release has a kind to report."""

    def __init__(self, target: TargetRelease) -> None:
        # By version, such as v1beta1, so that one search rules out all groups that have it.
        self._prerelease: dict[bytes, list[_Signs]] = {}
        self._stable: list[_Signs] = []
        for api_version, resources in target.flagged.items():
            version = maturity(api_version)
            if version and version.stability != Stability.GA:
                signs = _signs(api_version, {_first_label(api_version)})
                self._prerelease.setdefault(version_of(api_version).encode(), []).append(signs)
            elif target.assess_version(api_version):
                self._stable.append(_signs(api_version, {_first_label(api_version)}))
            else:
                # Nearly every file says v1, so if only some kinds are flagged, one of those must appear.
                # Without a final y, a kind's name is also the start of its plural.
                stems = {resource.kind.lower().removesuffix("y") for resource in resources}
                self._stable.append(_signs(api_version, stems))

    def candidates(self, lowered: bytes) -> set[str]:
        """Return the flagged API versions that a file, given in lower case, may use."""
        prerelease = [signs for version, group in self._prerelease.items() if version in lowered for signs in group]
        return {signs.api_version for signs in (*self._stable, *prerelease) if signs.appear_in(lowered)}


def _first_label(api_version: str) -> str:
    """Return the start of the group's name, after which client-go names its accessors."""
    return group_of(api_version).partition(".")[0] or "core"


def _signs(api_version: str, keywords: set[str]) -> _Signs:
    group = group_of(api_version)
    version = version_of(api_version)
    folder = group_folder(api_version)
    accessor = _first_label(api_version)
    if group:
        in_strings = [f'"{group}"', f"`{group}`", f"{group}/{version}", f"{version}.{group}"]
    else:
        in_strings = [f'"{version}"', f": {version}", f"{version}/"]
    in_clientsets = f"{accessor}{version}("
    # As in `Batch().V1beta1()`, where the chain may go on in the next line.
    in_informers = [f"{accessor}().{following}" for following in ("v", "\n", "\r", " ")]
    in_imports = f"/{folder}/{version}"
    return _Signs(
        api_version,
        keywords=_encoded(keywords),
        group_spellings=_encoded([*in_strings, in_clientsets, *in_informers, in_imports]),
        imports=_encoded([f"k8s.io/api/{folder}/", f"pkg/apis/{folder}"]),
    )


def _encoded(texts: Iterable[str]) -> tuple[bytes, ...]:
    return tuple(text.encode() for text in texts)
