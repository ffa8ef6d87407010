"""Finding the Go functions that both a patch and upstream changed.

Git merges by line, so such a patch can apply cleanly although the function now means something else.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...core.git import Entry, Repository
from ...core.go.derived import is_derived
from ..model import Plan
from .excerpts import function_diff
from .go_declarations import function_sources

_MAX_CACHED_FILES = 256


class SharedFunctions(NamedTuple):
    """The functions of one file that both sides changed."""

    path: str
    names: list[str]
    # The patch's lines in them.
    diff: str


class SharedFunctionFinder:
    """Compares the functions that a commit changes with those that upstream changed between a plan's two bases."""

    def __init__(self, repo: Repository, plan: Plan) -> None:
        self._repo = repo
        self._plan = plan
        self._upstream_changes = repo.diffs.between(plan.fork_point, plan.onto.commit)
        self._functions_in = lru_cache(maxsize=_MAX_CACHED_FILES)(self._read_functions)

    def find(self, commit: str) -> Iterator[SharedFunctions]:
        """Yield each file in which the commit and upstream changed the same functions."""
        for path, change in self._repo.diffs.of(commit).items():
            if not path.endswith(".go") or path not in self._upstream_changes or is_derived(path):
                continue
            old, new = self._upstream_changes[path]
            if new is None and path in self._upstream_renames:
                new = self._repo.objects.entry(self._plan.onto.commit, self._upstream_renames[path])
            if names := sorted(self._changed_functions(*change) & self._changed_functions(old, new)):
                before, after = map(self._functions_in, change)
                diffs = (function_diff(name, before[name], after.get(name, "")) for name in names)
                yield SharedFunctions(path, names, "\n".join(diffs))

    @cached_property
    def _upstream_renames(self) -> dict[str, str]:
        return self._repo.diffs.renames(self._plan.fork_point, self._plan.onto.commit, skipped_folder="vendor")

    def _changed_functions(self, old: Entry | None, new: Entry | None) -> set[str]:
        """Return the functions of the old file that the new one changes or lacks."""
        before = self._functions_in(old)
        after = self._functions_in(new)
        return {name for name in before if before[name] != after.get(name)}

    def _read_functions(self, entry: Entry | None) -> dict[str, str]:
        return function_sources(self._repo.objects.read(entry.id)) if entry and entry.is_file else {}
