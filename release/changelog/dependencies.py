"""Comparing the Go dependencies of two commits."""

from posixpath import basename

from ...core.git import Repository
from ...core.go import mod as gomod
from ...core.go.derived import is_derived
from ...rebase import Ref
from . import messages
from .model import DependencyChange


def dependency_changes(repo: Repository, old: Ref, new: Ref) -> tuple[DependencyChange, ...]:
    """List the modules that were added, removed or changed, in the order of their paths."""
    before = _required_versions(repo, old)
    after = _required_versions(repo, new)
    changed = (module for module in sorted({*before, *after}) if before.get(module) != after.get(module))
    return tuple(DependencyChange(module, before.get(module), after.get(module)) for module in changed)


def _required_versions(repo: Repository, ref: Ref) -> dict[str, str]:
    """Return each required module's version after `replace`, with the replacement's path if that differs."""
    versions: dict[str, list[str]] = {}
    for path in _topmost_go_mods(repo, ref):
        try:
            file = gomod.parse(repo.objects.read_file(ref.commit, path))
        except gomod.GoModError as error:
            raise messages.INVALID_GO_MOD(path=path, ref=ref.name, reason=error) from error
        for module in file.requires:
            actual = file.effective(module)
            words = (actual.version,) if actual.path == module else (actual.path, actual.version)
            versions.setdefault(module, []).append(" ".join(word for word in words if word))
    return {module: ", ".join(dict.fromkeys(spellings)) for module, spellings in versions.items()}


def _topmost_go_mods(repo: Repository, ref: Ref) -> list[str]:
    """List the go.mod files nearest to the root. Deeper ones belong to tools and examples, which are not shipped."""
    paths = [
        path
        for path in repo.objects.paths(ref.commit)
        if basename(path) == "go.mod" and not is_derived(path) and "testdata" not in path.split("/")
    ]
    min_depth = min((path.count("/") for path in paths), default=0)
    return [path for path in paths if path.count("/") == min_depth]
