"""How the Go dependencies differ between two commits."""

from posixpath import basename

from ...core.errors import KforkError
from ...core.git import Repository
from ...core.go import mod as gomod
from ...core.go.derived import is_derived
from ...rebase.model import Ref
from .model import Dependency


def dependency_changes(repo: Repository, old: Ref, new: Ref) -> tuple[Dependency, ...]:
    before, after = _versions(repo, old), _versions(repo, new)
    modules = sorted({*before, *after})
    return tuple(Dependency(m, before.get(m), after.get(m)) for m in modules if before.get(m) != after.get(m))


def _versions(repo: Repository, ref: Ref) -> dict[str, str]:
    """Of the topmost modules, after `replace`. Tools and examples are not shipped."""
    paths = [p for p in repo.objects.paths(ref.commit) if basename(p) == "go.mod" and not is_derived(p)]
    paths = [path for path in paths if "testdata" not in path.split("/")]
    top = min((path.count("/") for path in paths), default=0)
    versions: dict[str, dict[str, None]] = {}
    for path in (path for path in paths if path.count("/") == top):
        try:
            file = gomod.parse(repo.objects.read_file(ref.commit, path))
        except gomod.GoModError as error:
            raise KforkError(f"{path} of {ref.name} can't be read: {error}", "Name a commit that builds.") from error
        for module in file.requires:
            actual = file.effective(module)
            words = filter(None, (actual.path if actual.path != module else None, actual.version))
            versions.setdefault(module, {})[" ".join(words)] = None
    return {module: ", ".join(spellings) for module, spellings in versions.items()}
