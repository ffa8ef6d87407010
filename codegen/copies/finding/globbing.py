"""Joining the declarations of files that were copied side by side into one with a glob, where that is shorter."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from ....core.config import Copy
from ..comparing.history import Release
from ..lock import UpstreamFile
from ..origins import nearest_go_mod
from ..packages import Packages
from ..upstream import read_originals, read_upstream
from .declaring import declaration_text
from .matching import paths_overlap, shared_ending

# The folder of the copies, and the glob of their sources.
_Place = tuple[str, str]


class Globber:
    """Shortens the declarations of single files. `releases` has the base and the required version of each file."""

    def __init__(
        self, releases: Mapping[str, tuple[Release, Release]], declared: Sequence[Copy], packages: Packages
    ) -> None:
        self._releases = releases
        self._declared = declared
        self._packages = packages

    def shorten(self, copies: Sequence[Copy]) -> list[Copy]:
        """Return declarations with the same effect: one for a tree where it can be, or else one for a folder."""
        return sorted(self._join(self._join(copies, _tree_of), _folder_of), key=lambda copy: copy.to)

    def _join(self, copies: Sequence[Copy], place_of: Callable[[Copy], _Place]) -> list[Copy]:
        groups: dict[tuple[str | None, Path | None, _Place], list[Copy]] = {}
        result: list[Copy] = []
        for copy in copies:
            if copy.is_glob or copy.only or copy.omit or not shared_ending(copy.to, copy.source):
                result.append(copy)
            else:
                go_mod = nearest_go_mod(self._packages.root, copy.to)
                groups.setdefault((copy.module, go_mod, place_of(copy)), []).append(copy)
        for (_, go_mod, place), group in groups.items():
            is_possible = len(group) > 1 and place[0] != "." and nearest_go_mod(self._packages.root, place[0]) == go_mod
            glob = self._glob(group, place) if is_possible else None
            result += [glob] if glob else group
        return result

    def _glob(self, group: list[Copy], place: _Place) -> Copy | None:
        """Return one declaration for the whole group, if it is shorter and gives each file the same text."""
        to, source = place
        transforms = tuple(dict.fromkeys(transform for copy in group for transform in copy.transforms))
        glob = Copy(source, to, group[0].module, existing=True, transforms=transforms)
        if any(other.is_glob and paths_overlap(other.to, to) for other in self._declared):
            return None
        required = self._releases[group[0].to][1]
        others = read_originals(glob, required.origin, self._packages.root).files.keys() - {copy.to for copy in group}
        # A declared file that is missing for now would be claimed twice once it is back.
        others |= {other.to for other in self._declared if other.to.startswith(f"{to}/")}
        glob = replace(glob, exclude=tuple(sorted(name.removeprefix(f"{to}/") for name in others)))
        if len(declaration_text([glob])) >= len(declaration_text(group)):
            return None
        for copy in group:
            alike = replace(copy, transforms=transforms)
            if alike != copy and any(
                self._text(alike, each) != self._text(copy, each) for each in self._releases[copy.to]
            ):
                return None
        return glob

    def _text(self, copy: Copy, release: Release) -> dict[str, UpstreamFile]:
        return read_upstream(copy, release.origin, self._packages).files


def _tree_of(copy: Copy) -> _Place:
    """Return the top of the tree in which a copy has the same path as its source."""
    depth = shared_ending(copy.to, copy.source) - 1
    return str(PurePosixPath(copy.to).parents[depth]), str(PurePosixPath(copy.source).parents[depth] / "**/*.go")


def _folder_of(copy: Copy) -> _Place:
    return str(PurePosixPath(copy.to).parent), str(PurePosixPath(copy.source).with_name("*.go"))
