"""Deciding from its bytes that a Go file can hold no finding, so that most files are never parsed.

Every form that go_files reads spells the API's version and, in one of a few ways, its group.
"""

from typing import NamedTuple

from ...kube.paths import group_of
from ..release import GA, maturity, version_of
from .use import Names, go_package


class _Signs(NamedTuple):
    """A file can use a group version only if it holds one of `words`, and names the group."""

    api_version: str
    words: tuple[bytes, ...]
    spellings: tuple[bytes, ...]
    # Imports of any version of the group, whose GroupName can go with a version in a string.
    imports: tuple[bytes, ...]

    def show_in(self, lower: bytes) -> bool:
        holds = lower.__contains__
        if not any(map(holds, self.words)):
            return False
        return any(map(holds, self.spellings)) or (
            any(map(holds, self.imports)) and any(map(holds, (b".group", b".withversion(")))
        )


class GoFilter:
    def __init__(self, names: Names) -> None:
        self._prerelease: dict[bytes, list[_Signs]] = {}
        self._stable: list[_Signs] = []
        for api_version, kinds in names.target.troubled.items():
            level = maturity(api_version)
            words = {group_of(api_version).partition(".")[0] or "core"}
            if level and level.level != GA:
                self._prerelease.setdefault(version_of(api_version).encode(), []).append(_signs(api_version, words))
                continue
            # Nearly every file says v1, so here a kind must show, unless the whole group version is in trouble.
            if not names.target.judge_version(api_version):
                # Without its y, a kind's name is the start of its plural.
                words = {kind.kind.lower().removesuffix("y") for kind in kinds}
            self._stable.append(_signs(api_version, words))

    def suspects(self, source: bytes) -> set[str]:
        """The group versions that the file may use."""
        lower = source.lower()
        possible = [signs for version, some in self._prerelease.items() if version in lower for signs in some]
        return {signs.api_version for signs in (*self._stable, *possible) if signs.show_in(lower)}


def _signs(api_version: str, words: set[str]) -> _Signs:
    group, version, package = group_of(api_version), version_of(api_version), go_package(api_version)
    accessor = group.partition(".")[0] or "core"
    in_strings = (
        (f'"{group}"', f"`{group}`", f"{group}/{version}", f"{version}.{group}")
        if group
        else (f'"{version}"', f": {version}", f"{version}/")
    )
    chains = (f"{accessor}{version}(", *(f"{accessor}().{then}" for then in ("v", "\n", "\r", " ")))
    spellings = (*in_strings, *chains, f"/{package}/{version}")
    imports = (f"k8s.io/api/{package}/", f"pkg/apis/{package}")
    return _Signs(api_version, *(tuple(sign.encode() for sign in signs) for signs in (words, spellings, imports)))
