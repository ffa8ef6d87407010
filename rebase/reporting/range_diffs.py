"""Comparing a patch with its new version, with what tools write kept apart from what people write."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from posixpath import basename
from typing import NamedTuple

from ...core.git import Changes, Repository
from ...core.go.derived import MODULE_FILES, SUM_FILES, vendoring_folder
from .derived_files import DerivedFiles
from .excerpts import changed_lines, excerpt

_MAX_LINES = 400
_ALWAYS_LEFT_OUT = ("**/vendor/**", *(f"**/{name}" for name in (*SUM_FILES, *MODULE_FILES)))
_GLOB_CHARACTER = re.compile(r"[*?\[\\]")


class PatchDifference(NamedTuple):
    """How a new commit differs from an old one. `ReportedPatch` describes the fields."""

    range_diff: str | None = None
    module_diff: str | None = None
    derived_paths: tuple[str, ...] = ()


def compare_versions(repo: Repository, old_commit: str, new_commit: str, derived: DerivedFiles) -> PatchDifference:
    """Return how the diffs of two commits differ, cut to a length that can be read."""
    commit = repo.objects.commit(old_commit)
    old, new = repo.diffs.of(old_commit), repo.diffs.of(new_commit)
    if not commit.parents or old == new:
        return PatchDifference()
    differing = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    folded = derived.among(differing)
    modules = [path for path in differing if basename(path) in MODULE_FILES and path not in derived]
    left_out = {*folded, *modules}
    written = [path for path in differing if path not in left_out]
    if not written:
        lines = []
    elif all(any(path not in derived and basename(path) not in MODULE_FILES for path in side) for side in (old, new)):
        globs = (_GLOB_CHARACTER.sub(r"\\\g<0>", path) for path in folded if vendoring_folder(path) is None)
        text = repo.patching.range_diff(commit, repo.objects.commit(new_commit), *_ALWAYS_LEFT_OUT, *globs)
        lines = text.split("\n")
    else:
        # Git shows nothing if all the files of one commit are left out.
        lines = list(_unshared_lines(repo, old, new, written))
    module_lines = list(_unshared_lines(repo, old, new, modules))
    return PatchDifference(excerpt(lines, _MAX_LINES), excerpt(module_lines, _MAX_LINES), folded)


def _unshared_lines(repo: Repository, old: Changes, new: Changes, paths: Iterable[str]) -> Iterator[str]:
    """Yield a range-diff without context: the changed lines that only the old commit has, and only the new one."""
    for path in paths:
        before, after = (Counter(changed_lines(repo, side.get(path))) for side in (old, new))
        if before != after:
            yield f"@@ {path}"
            yield from (f"-{line}" for line in (before - after).elements())
            yield from (f"+{line}" for line in (after - before).elements())
