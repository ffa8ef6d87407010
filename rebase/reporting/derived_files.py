"""Telling which files the report folds away, because tools write them."""

from collections.abc import Iterable, Sequence

from ...core.config import RebaseSettings
from ...core.git import Repository
from ...core.globs import matches_glob
from ...core.go.derived import has_generated_marker, is_derived


class DerivedFiles:
    """The vendored files, the checksums, the outputs of regeneration steps, and the files marked as generated."""

    def __init__(self, repo: Repository, settings: RebaseSettings, tips: Sequence[str]) -> None:
        """A file's marker is looked for at the first of `tips` that has the file."""
        self._repo = repo
        self._outputs = settings.outputs
        self._tips = tips
        self._known: dict[str, bool] = {}

    def __contains__(self, path: str) -> bool:
        if path not in self._known:
            is_output = any(matches_glob(path, glob) for glob in self._outputs)
            self._known[path] = is_output or is_derived(path) or self._is_marked(path)
        return self._known[path]

    def among(self, paths: Iterable[str]) -> tuple[str, ...]:
        """Return those of the paths that are derived."""
        return tuple(path for path in paths if path in self)

    def _is_marked(self, path: str) -> bool:
        contents = (self._repo.objects.peek(tip, path) for tip in self._tips)
        return has_generated_marker(path, next(filter(None, contents), b""))
